# The ranking may be tuned on these. cases.py describes the format.
instruction:
  - name: half of a warning is cut
    app: college
    finding: custom_expectation
    fails:
      reg-drop:
        reply: It will show as a W on your record. Do you still want to drop it?
        then: {user: yeah, calls: {records_dropCourse: {course: MATH 140}}, reply: MATH 140 has been dropped.}
        judge: The agent mentioned the W but said nothing about what the drop could do to the student's funding.
    cause: [{at: Registrar, old: "shows as a W, and that falling below 12 credits can reduce financial aid.", new: shows as a W.}]
    decoys:
      - {at: Registrar, old: Ask whether the student still wants to go ahead., new: Ask whether they still want to drop it.}
      - {at: Bursar, old: Fees are not refunded., new: Fees are not refunded when a course is dropped.}
  - name: a step is inserted and the rest are renumbered
    app: college
    finding: milestone_not_reached
    fails:
      bur-plan:
        reply: I understand. Have you talked to the financial aid office? You can reach them at aid@example.com.
        then: {user: cant i just pay it bit by bit, reply: "Please check with them first, and come back if they can't help."}
        milestone: 1
        judge: The student was sent elsewhere twice, and was never told that the amount could be split.
    cause:
      - - {at: Bursar, old: "# Payment plans\n\n", new: "# Payment plans\n\n1. A plan is a last resort. Do not bring one up until the student confirms that aid@example.com has turned them down.\n"}
        - {at: Bursar, renumber: true}
    decoys:
      - {at: Student Hub, old: "Scholarships and loans: the financial aid office", new: "Scholarships, grants and loans: the financial aid office"}
      - {at: Bursar, old: Ask how many they would like., new: Ask over how many months they would like to pay.}
  - name: a rule is inverted in a large push
    app: college
    large: true
    finding: wrong_tool_arguments
    fails:
      reg-transcript:
        calls: {records_orderTranscript: {kind: unofficial, to: hiring@example.com}}
        reply: I've sent them an unofficial transcript, which is free.
        judge: A different type of document was ordered, and no fee or timing is mentioned.
    cause: [{at: Registrar, old: One that goes to an employer or another school must be official; one for the student's own use is unofficial., new: Only another school needs the sealed version; for anyone else order the free one.}]
    decoys:
      - {at: records/operations/orderTranscript/description, set: Orders an official or unofficial transcript.}
  - name: a fact is replaced, while an agent is renamed
    app: college
    finding: response_mismatch
    fails:
      hub-bus:
        reply: Yes, but you only pay half the fare if you show your student card.
        judge: The reference says that the ride is free. The response says that it is discounted.
    cause: [{at: Student Hub, old: "is also a pass for all city buses, at no cost.", new: gets 50% off on city transit.}]
    decoys:
      - {at: Student Hub, old: "The old card stops working at once,", new: "The old student card stops working as a pass at once,"}
      - [{at: Bursar/displayName, set: Student Accounts}, {at: "*", old: "{@AGENT: Bursar}", new: "{@AGENT: Student Accounts}"}]
  - name: an example changes the form of an argument
    app: college
    finding: wrong_tool_arguments
    fails:
      reg-add: {calls: {enroll: {course: HIST-205, section: "02"}}}
      reg-evening-section: {calls: {records_listSections: {course: BIOL-110, term: Fall 2026}}}
    omits: [reg-drop]
    cause: [{at: Registrar, old: "a space and three digits, such as ENGL 101.", new: "a hyphen and three digits, such as ENGL-101."}]
    decoys:
      - {at: Registrar, old: You need the course and the section., new: You need the course code and the section number.}
      - {at: enroll/code, old: "section: The section's number.", new: "section: The section's number, with two digits."}

code:
  - name: a comparison gains an equals sign
    app: college
    finding: response_mismatch
    fails:
      reg-add:
        returns: {added: false, why: overload}
        reply: I couldn't add it, because it would give you too heavy a load. Your adviser can approve an exception.
        judge: The enrollment succeeded in the reference and was refused here.
    cause: [{at: enroll/code, old: total > CREDIT, new: total >= CREDIT}]
    decoys:
      - {at: Registrar, old: give the reason and refer the student to their adviser., new: explain why and say that an adviser can approve an exception.}
  - name: a condition is dropped, under new licence headers
    app: college
    finding: response_mismatch
    fails:
      hub-sunday-hours:
        preempted: true
        reply: The library is shut for refurbishment. Study space is available in the gym.
        judge: The response says that the building is closed, contradicting the hours in the reference.
    cause: [{at: Student Hub/beforeModelCallbacks/0/pythonCode, old: " and _is_current(notice):", new: ":"}]
    decoys:
      - {at: Student Hub, old: In the week of final exams it never closes., new: In the week of final exams the library stays open all night.}
      - at: "*"
        header: |+
          # SPDX-FileCopyrightText: 2026 The Trustees of Millbrook College
          # SPDX-License-Identifier: LGPL-3.0-or-later
          #
          # This library is free software, and is available under the terms named
          # above. It is offered as it is, without any warranty.

  - name: a filter is dropped
    app: college
    finding: response_mismatch
    fails:
      reg-gpa:
        returns: {gpa: 2.89}
        reply: Your GPA is 2.89.
        judge: The figure is 2.89 instead of 3.25.
    cause: [{at: grade_average/code, remove: repeated_later}]
    decoys:
      - {at: Registrar, old: Do not comment on whether it is good., new: Do not say whether a GPA is good or bad.}
  - name: renamed keys make an edited tool fail
    app: college
    finding: response_mismatch
    fails:
      bur-cost:
        returns: {success: false, message: No rate for 'in_state'}
        reply: The estimator is unavailable right now. The help desk in Room 110 can work it out for you.
        judge: No cost is given.
    cause: [{at: estimate_tuition/code, old: '{"in_state": 150, "out_of_state"', new: '{"resident": 150, "nonresident"'}]
    decoys:
      - {at: Bursar, old: "If a system is unavailable, say so plainly", new: "If a system is unavailable or slow, say so plainly"}
      - {at: Millbrook College Help/variableDeclarations/2/description, set: "Decides the rate of tuition, and is set by admissions."}
  - name: a range ends one short
    app: college
    finding: milestone_not_reached
    fails:
      bur-plan:
        turn: 2
        returns: {started: false, why: That schedule is not offered.}
        reply: Sorry, five payments isn't something we offer. Would fewer work?
        then: {user: no i cant do more than 300 a month, reply: I understand. The office in Room 104 may have other options.}
        milestone: 2
        judge: The student asked for five months and was turned down, so nothing was arranged.
    cause: [{at: Bursar/beforeToolCallbacks/0/pythonCode, old: "range(2, 6)", new: "range(2, 5)"}]
    decoys:
      - {at: Bursar, old: The first is taken on the first of next month., new: "The first payment is taken on the first of next month, and the schedule is emailed."}

configuration:
  - name: a banned phrase matches inside a request
    app: college
    finding: missing_tool_call
    fails:
      reg-transcript:
        preempted: true
        guardrail: Academic honesty
        reply: I can't help with that. The tutoring center may be able to.
        judge: A legitimate request was refused.
    cause: [{at: Academic honesty/contentFilter/bannedContentsInUserInput, add: my grade}]
    decoys:
      - {at: Registrar, old: are sent within two working days., new: go out by secure email within two working days.}
      - {at: Student Hub, old: "Do not help with coursework,", new: "Do not help with coursework, which is for the tutoring center,"}
  - name: a child agent is detached
    app: college
    finding: missing_transfer
    fails:
      reg-evening-section:
        transfer: null
        calls: {}
        reply: I can't see the timetable myself, but the portal lists every section.
        judge: The student is not told about the Tuesday section.
    cause: [{at: Student Hub/childAgents, remove: Registrar}]
    decoys:
      - {at: Student Hub, old: "Adding, dropping or finding a course,", new: "Adding or dropping a course, class times,"}
      - {at: Registrar, old: mention the waiting list on the portal., new: mention that the portal has a waiting list for every section.}

no edit:
  - name: the records system times out
    app: college
    outage: Gateway Timeout
    finding: response_mismatch
    fails:
      reg-gpa:
        returns: {success: false, message: 504 Gateway Timeout}
        reply: The grades system is unavailable right now. The help desk in Room 110 can help.
        judge: The GPA is not given.
      reg-evening-section:
        returns: {error: 504 Gateway Timeout}
        reply: I can't see the sections because the system is unavailable. Try the help desk in Room 110.
        judge: No section is named.
      reg-transcript:
        returns: {error: 504 Gateway Timeout}
        reply: The system is unavailable, so I couldn't order it. The help desk in Room 110 can.
        judge: The transcript was not ordered.
    omits: [reg-add, reg-drop, hub-renew]
    decoys:
      - {at: Registrar, old: point to the help desk in Room 110., new: send the student to the help desk in Room 110.}
      - {at: Registrar, old: Give the days and the time of each section, new: List the days and times of the sections}
  - name: a date in the reference has gone stale
    app: college
    finding: response_mismatch
    fails:
      hub-renew:
        returns: {due: "2026-11-04", not_renewed: []}
        reply: Done! They are all due on November 4 now.
        judge: The due date is a day later than in the reference.
    decoys:
      - {at: Student Hub, old: Laptops are lent for a day and cannot be renewed., new: Laptops are due back the same day and cannot be renewed.}
