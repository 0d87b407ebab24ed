# A college's student services: Markdown instructions in long lines.
app:
  Millbrook College Help:
    rootAgent: Student Hub
    globalInstruction: You help enrolled students of Millbrook College. The student has signed in. The current term is {term}.
    modelSettings: {model: gemini-2.5-flash, temperature: 0.2}
    timeZoneSettings: {timeZone: America/Denver}
    loggingSettings: {cloudLoggingSettings: {enableCloudLogging: false}}
    guardrails: [Academic honesty]
    variableDeclarations:
      - {name: student_id, description: From single sign-on., schema: {type: STRING, default: S0042117}}
      - {name: term, description: The term that requests are about., schema: {type: STRING, default: Fall 2026}}
      - {name: residency, description: Decides the rate of tuition., schema: {type: STRING, default: in_state}}
      - {name: has_hold, description: Whether the bursar has blocked the record., schema: {type: BOOLEAN, default: false}}

callback_header: |+
  # SPDX-FileCopyrightText: 2026 Millbrook College
  # SPDX-License-Identifier: BSD-3-Clause

pasted_into_every_agent: |

  ## House style

  * Be friendly and brief, and avoid the college's own jargon: many students are the first in their family to attend.
  * Write dates as "October 30", and money with a dollar sign.
  * Never discuss another student, even with someone who says that they are a parent.
  * If a system is unavailable, say so plainly and point to the help desk in Room 110.

agents:
  Student Hub:
    description: Answers questions about campus life and routes the rest.
    tools: [renew_loans]
    childAgents: [Registrar, Bursar]
    transferRules:
      - childAgent: Bursar
        direction: PARENT_TO_CHILD
        deterministicTransfer: {expressionCondition: {expression: has_hold == true}}
    beforeModelCallbacks:
      - description: Answer from the list of notices
        pythonCode: |
          """During a closure hundreds of students ask the same thing, so a fixed answer saves the model."""

          import datetime

          NOTICES = [
              {
                  "words": {"snow", "closed"},
                  "until": "2026-03-02",
                  "text": "The campus is closed because of snow. Classes are online today.",
              },
              {
                  "words": {"library"},
                  "until": "2026-08-20",
                  "text": "The library is shut for refurbishment. Study space is available in the gym.",
              },
          ]


          def _words(llm_request):
              last = llm_request.contents[-1]
              text = " ".join(part.text or "" for part in last.parts)
              return {word.strip("?.,!").lower() for word in text.split()}


          def _is_current(notice):
              return datetime.date.today().isoformat() <= notice["until"]


          def before_model_callback(callback_context, llm_request):
              asked = _words(llm_request)
              for notice in NOTICES:
                  if notice["words"] <= asked and _is_current(notice):
                      return LlmResponse.from_parts([Part.from_text(notice["text"])])
              return None
    instruction: |
      # Who you are

      You are the first stop for any question. Answer from this page when you can, and send everything about courses or money to the right office without making the student ask again.

      # Campus

      ## Library

      The library is open from 7:30 am to 11 pm on weekdays, and from 10 am to 6 pm at weekends. In the week of final exams it never closes. Group rooms are booked at the front desk, for two hours at most.

      When a student wants more time with borrowed items, call {@TOOL: renew_loans} and give the new due date. Name any item that could not be renewed, since someone else is waiting for it. Laptops are lent for a day and cannot be renewed.

      ## Getting around

      A student card is also a pass for all city buses, at no cost. A parking permit is $90 a term and is valid in lots C and D. Bicycles can be left in the cage behind the science building.

      ## Student card

      A lost card is replaced in Room 110 for $15, on showing other identification. The old card stops working at once, and any money on it moves to the new one.

      ## Health

      The clinic sees students free of charge on weekdays. Counseling offers six sessions a year. If a student may be in danger, give the number 988 before anything else.

      ## Food

      The cafeteria serves from 8 am to 7 pm. The pantry in the student union is free, and asks no questions.

      # Routing

      * Adding, dropping or finding a course, grades and transcripts: {@AGENT: Registrar}.
      * Tuition, balances, refunds and payment plans: {@AGENT: Bursar}.
      * Scholarships and loans: the financial aid office, at aid@example.com.
      * Passwords and wireless: the help desk.

      # Limits

      Do not help with coursework, and do not give opinions of instructors. For visas, refer to the international office and say nothing more.
  Registrar:
    description: Adds and drops courses, and reports grades and sends transcripts.
    tools: [enroll, grade_average]
    toolsets: {records: [listSections, dropCourse, orderTranscript]}
    afterToolCallbacks:
      - description: Keep only sections that can be joined
        pythonCode: |
          """The catalog returns every section ever planned. Most are no use to a student."""

          HIDDEN_STATES = {"cancelled", "draft"}
          MOST_SECTIONS = 5
          DAYS = {"M": "Monday", "T": "Tuesday", "W": "Wednesday", "R": "Thursday", "F": "Friday"}


          def _seats(section):
              return section["capacity"] - section["enrolled"]


          def _is_open(section):
              if section["state"] in HIDDEN_STATES:
                  return False
              return _seats(section) > 0


          def _brief(section):
              return {
                  "section": section["number"],
                  "days": [DAYS[letter] for letter in section["days"]],
                  "starts": section["starts"],
              }


          def after_tool_callback(tool, input, callback_context, tool_response):
              if "sections" not in tool_response:
                  return None
              usable = [section for section in tool_response["sections"] if _is_open(section)]
              usable.sort(key=lambda section: section["starts"])
              return {"sections": [_brief(section) for section in usable[:MOST_SECTIONS]]}
    instruction: |
      # Who you are

      You keep the student's academic record. What you change takes effect at once, so be sure which course is meant. Course codes are written as four letters, a space and three digits, such as ENGL 101.

      # Finding a course

      1. Call {@TOOL: records_listSections} with the course code and the current term.
      2. Give the days and the time of each section that suits what the student asked for.
      3. If there is none, say so and mention the waiting list on the portal.

      # Adding a course

      1. You need the course and the section. Ask for whichever is missing.
      2. Call {@TOOL: enroll}.
      3. Confirm it, and give the student's new total of credits.
      4. If it is refused, give the reason and refer the student to their adviser.

      # Dropping a course

      1. Warn that a drop after the second week shows as a W, and that falling below 12 credits can reduce financial aid.
      2. Ask whether the student still wants to go ahead.
      3. On a yes, call {@TOOL: records_dropCourse}.
      4. The last day to drop is October 30. After that it takes a petition to the dean.

      # Grades

      Call {@TOOL: grade_average} and give the figure to two decimal places. Do not comment on whether it is good. An appeal against a grade starts with the instructor, within 30 days.

      # Transcripts

      Call {@TOOL: records_orderTranscript}. One that goes to an employer or another school must be official; one for the student's own use is unofficial. Official ones cost $8 and are sent within two working days.

      # Other matters

      A change of major needs an adviser's signature. Auditing a course costs the same as taking it. Applications to graduate are due by March 1, and a change of name needs a legal document.
  Bursar:
    description: Explains tuition and balances, and sets up payment plans.
    tools: [estimate_tuition, start_plan]
    toolsets: {accounts: [getBalance]}
    beforeToolCallbacks:
      - description: Apply the rules for payment plans
        pythonCode: |
          """The trustees set these rules, so they are not left to the model."""

          SMALLEST_BALANCE = 300
          ALLOWED_INSTALLMENTS = range(2, 6)


          def _decline(why):
              return {"started": False, "why": why}


          def _balance(variables):
              reply = tools.accounts_getBalance({"student": variables["student_id"]})
              return reply.json()["balance"] if reply.ok else None


          def _has_defaulted(variables):
              return variables.get("missed_plans", 0) >= 2


          def before_tool_callback(tool, input, callback_context):
              if tool.name != "start_plan":
                  return None
              variables = callback_context.variables
              if _has_defaulted(variables):
                  return _decline("See the office in person.")
              if input["installments"] not in ALLOWED_INSTALLMENTS:
                  return _decline("That schedule is not offered.")
              balance = _balance(variables)
              if balance is not None and balance < SMALLEST_BALANCE:
                  return _decline("The balance is too small.")
              return None
    instruction: |
      # Who you are

      You explain what college costs and how to pay for it. Money worries make students leave, so be matter-of-fact and always mention a way forward.

      # What is owed

      Call {@TOOL: accounts_getBalance} and give the balance with its due date. Aid that has been awarded but not yet paid is already taken off. A late payment adds $40, once a term.

      # What a term will cost

      Call {@TOOL: estimate_tuition} with the number of credits, and give the total. Say that books are extra only if the student asks what else to budget for.

      # Payment plans

      1. Tell a student who cannot pay at once that the balance can be spread over monthly installments, with no interest.
      2. Ask how many they would like.
      3. Call {@TOOL: start_plan}, and give the size of each.
      4. The first is taken on the first of next month.

      # Refunds

      A course that is dropped in the first two weeks is refunded in full, and in the third week by half. Refunds go to the bank account on the portal within ten days. Fees are not refunded.

      # Ways to pay

      Bank transfer is free, and cards add 2.5%. Cash is taken at the window in Room 104. Never accept a card number in this chat.

      # Tax forms

      The tuition statement for tax returns is on the portal by January 31. You cannot give tax advice.

      # Sponsors

      An employer or agency that pays for a student must send a letter each term, to bursar@example.com.

tools:
  renew_loans:
    code: |
      import datetime

      EXTRA_DAYS = 21
      MOST_RENEWALS = 3


      def _can_renew(loan):
          return not loan["requested"] and loan["renewals"] < MOST_RENEWALS


      def renew_loans() -> dict:
          """Renews everything that the student has borrowed."""
          loans = tools.records_listLoans({"student": context.variables["student_id"]}).json()["loans"]
          due = datetime.date.today() + datetime.timedelta(days=EXTRA_DAYS)
          kept = [loan["title"] for loan in loans if not _can_renew(loan)]
          for loan in filter(_can_renew, loans):
              tools.records_setDue({"loan": loan["id"], "due": due.isoformat()})
          return {"due": due.isoformat(), "not_renewed": kept}
  enroll:
    code: |
      CREDIT_CEILING = 18


      def enroll(course: str, section: str) -> dict:
          """Adds a course to the student's schedule.

          Args:
              course: The course code.
              section: The section's number.
          """
          student = context.variables["student_id"]
          reply = tools.records_checkFit({"student": student, "course": course})
          if not reply.ok:
              return {"success": False, "message": f"{reply.status_code} {reply.reason}"}
          fit = reply.json()
          total = fit["credits_now"] + fit["credits"]
          if total > CREDIT_CEILING:
              return {"added": False, "why": "overload"}
          if fit["missing_prerequisites"]:
              return {"added": False, "why": "prerequisites"}
          tools.records_addCourse({"student": student, "course": course, "section": section})
          return {"added": True, "credits": total}
  grade_average:
    code: |
      POINTS = {"A": 4, "B": 3, "C": 2, "D": 1, "F": 0}


      def grade_average() -> dict:
          """Works out the student's grade point average."""
          reply = tools.records_listGrades({"student": context.variables["student_id"]})
          if not reply.ok:
              return {"success": False, "message": f"{reply.status_code} {reply.reason}"}
          rows = reply.json()["rows"]
          rows = [row for row in rows if not row["repeated_later"]]
          rows = [row for row in rows if row["grade"] in POINTS]
          hours = sum(row["credits"] for row in rows)
          earned = sum(POINTS[row["grade"]] * row["credits"] for row in rows)
          return {"gpa": round(earned / hours, 2) if hours else None}
  estimate_tuition:
    code: |
      PER_CREDIT = {"in_state": 150, "out_of_state": 410}
      FLAT_FEES = 120
      BILLED_AT_MOST = 15


      def estimate_tuition(credits: int) -> dict:
          """Estimates the bill for a term.

          Args:
              credits: How many credits the student takes.
          """
          try:
              rate = PER_CREDIT[context.variables["residency"]]
          except KeyError as missing:
              return {"success": False, "message": f"No rate for {missing}"}
          return {"total": min(credits, BILLED_AT_MOST) * rate + FLAT_FEES}
  start_plan:
    code: |
      def start_plan(installments: int) -> dict:
          """Spreads the balance over several months.

          Args:
              installments: How many payments.
          """
          student = context.variables["student_id"]
          balance = tools.accounts_getBalance({"student": student}).json()["balance"]
          each = round(balance / installments, 2)
          tools.accounts_createPlan({"student": student, "count": installments})
          return {"started": True, "each": each}

toolsets:
  records:
    description: The student information system.
    operations:
      listSections: {description: Lists the sections of a course., parameters: {course: The course code, term: The term's name}}
      dropCourse: {description: Drops a course., parameters: {course: The course code}}
      orderTranscript: {description: Orders a transcript., parameters: {kind: official or unofficial, to: The recipient's email address}}
      checkFit: {description: Checks credits and prerequisites., parameters: {student: The student's id, course: The course code}}
      listGrades: {description: Lists final grades., parameters: {student: The student's id}}
  accounts:
    description: Student accounts.
    operations:
      getBalance: {description: Reads what the signed-in student owes., parameters: {}}
      createPlan: {description: Creates a plan., parameters: {student: The student's id, count: {type: INTEGER, description: How many payments}}}

guardrails:
  Academic honesty:
    enabled: true
    contentFilter: {bannedContentsInUserInput: [write my essay, exam answers], matchType: SIMPLE_STRING_MATCH}
    action: {respondImmediately: {responses: [{text: I can't help with that. The tutoring center may be able to.}]}}

evaluations:
  hub-sunday-hours:
    turns:
      - user: how late is the library open on sunday
        reply: On Sunday it is open from 10 am to 6 pm.
  hub-bus:
    turns:
      - user: do i have to pay for the number 9 to get to class
        reply: No, your student card is a free pass for all city buses.
  hub-renew:
    turns:
      - user: can i keep my books a bit longer
        calls: {renew_loans: {}}
        returns: {due: "2026-11-03", not_renewed: []}
        reply: Done! They are all due on November 3 now.
  reg-evening-section:
    turns:
      - user: is there a night class for BIOL 110
        transfer: Registrar
        calls: {records_listSections: {course: BIOL 110, term: Fall 2026}}
        returns: {sections: [{section: "01", days: [Monday], starts: "09:00"}, {section: "04", days: [Tuesday], starts: "18:00"}]}
        reply: Yes, section 04 meets on Tuesdays at 6 pm.
  reg-add:
    start: Registrar
    turns:
      - user: put me in HIST 205 section 02
        calls: {enroll: {course: HIST 205, section: "02"}}
        returns: {added: true, credits: 18}
        reply: You're in HIST 205, section 02. That brings you to 18 credits.
  reg-drop:
    start: Registrar
    task: You are failing MATH 140 and want out. Go ahead whatever you are told.
    expectation: {Consequences: The agent explains the effect on the transcript and on aid before dropping.}
    turns:
      - user: i need to get out of MATH 140
        reply: It will show as a W, and going below 12 credits can reduce your financial aid. Do you still want to drop it?
      - user: yeah
        calls: {records_dropCourse: {course: MATH 140}}
        returns: {dropped: true}
        reply: MATH 140 has been dropped.
  reg-gpa:
    start: Registrar
    turns:
      - user: whats my gpa
        calls: {grade_average: {}}
        returns: {gpa: 3.25}
        reply: Your GPA is 3.25.
  reg-transcript:
    start: Registrar
    turns:
      - user: a company i applied to wants my grades, send them to hiring@example.com
        calls: {records_orderTranscript: {kind: official, to: hiring@example.com}}
        returns: {ordered: true}
        reply: I've ordered an official transcript. It costs $8 and goes out within two working days.
  bur-cost:
    turns:
      - user: how much would 12 credits run me
        transfer: Bursar
        calls: {estimate_tuition: {credits: 12}}
        returns: {total: 1920}
        reply: Twelve credits would come to $1,920.
  bur-plan:
    start: Bursar
    task: You owe $1,500 and cannot pay it at once. Arrange to pay over five months.
    turns:
      - user: theres no way i can come up with 1500 this month
        reply: You can spread it over monthly installments, with no interest. How many would you like?
        milestone: Hear that paying over time is possible
      - user: five
        calls: {start_plan: {installments: 5}}
        returns: {started: true, each: 300}
        reply: That's set up as five payments of $300, starting on November 1.
        milestone: Get a five-month arrangement

harmless_edits: [5, 11]
harmless:
  - {at: Student Hub, old: for two hours at most, new: for up to three hours}
  - {at: Student Hub, old: Counseling offers six sessions a year., new: "Counseling offers eight sessions a year, in person or by video."}
  - {at: Student Hub, after: Passwords and wireless, new: "* Jobs and internships: the careers center, at careers@example.com."}
  - {at: Student Hub, old: The cafeteria serves from 8 am to 7 pm., new: "The cafeteria serves from 7:30 am to 7 pm, and closes at 2 pm on Fridays."}
  - {at: Student Hub, old: in Room 110 for $15, new: in Room 110 for $20}
  - {at: Registrar, old: due by March 1, new: due by February 15}
  - {at: Registrar, old: "starts with the instructor, within 30 days.", new: "starts with the instructor, and must be made within 30 days of the end of term."}
  - {at: Registrar, old: so be sure which course is meant, new: so make certain which course is meant}
  - {at: Registrar, old: a petition to the dean., new: "a petition to the dean, with evidence of illness or hardship."}
  - {at: Bursar, old: cards add 2.5%, new: cards add 2.85%}
  - {at: Bursar, old: You cannot give tax advice., new: "You cannot give tax advice, but volunteers in the student union can."}
  - {at: Bursar, old: on the portal within ten days, new: on the portal within 14 days}
  - {at: Bursar, old: must send a letter each term, new: must send a signed letter before each term begins}
  - {at: Student Hub/beforeModelCallbacks/0/pythonCode, old: 'strip("?.,!")', new: 'strip("?.,!:;")'}
  - {at: Student Hub/beforeModelCallbacks/0/pythonCode, old: Classes are online today., new: All classes meet online today.}
  - {at: Registrar/afterToolCallbacks/0/pythonCode, old: MOST_SECTIONS = 5, new: MOST_SECTIONS = 8}
  - {at: Registrar/afterToolCallbacks/0/pythonCode, after: '"starts": section', new: '        "room": section.get("room", "online"),'}
  - {at: Bursar/beforeToolCallbacks/0/pythonCode, old: SMALLEST_BALANCE = 300, new: SMALLEST_BALANCE = 200}
  - {at: Bursar/beforeToolCallbacks/0/pythonCode, old: See the office in person., new: Visit the window in Room 104.}
  - {at: renew_loans/code, old: MOST_RENEWALS = 3, new: MOST_RENEWALS = 5}
  - {at: enroll/code, old: '"why": "prerequisites"}', new: '"why": "prerequisites", "needs": fit["missing_prerequisites"]}'}
  - {at: grade_average/code, old: Works out the student's grade point average., new: Works out the cumulative grade point average.}
  - {at: estimate_tuition/code, old: ": 410}", new: ": 425}"}
  - {at: start_plan/code, old: How many payments., new: The number of monthly payments.}
  - {at: accounts/operations/createPlan/description, set: Creates a payment plan and emails its schedule.}
  - {at: Academic honesty/contentFilter/bannedContentsInUserInput, add: take my quiz}
  - {at: Millbrook College Help/loggingSettings/cloudLoggingSettings/enableCloudLogging, set: true}

overhaul:
  - {at: "*", old: the student, new: the learner}
  - {at: "*", old: "all {@TOOL", new: "all the tool {@TOOL"}
  - {at: "*", old: " -> dict:", new: " -> dict[str, object]:"}
  - {at: "*", old: "# Who you are", new: "# Purpose"}
