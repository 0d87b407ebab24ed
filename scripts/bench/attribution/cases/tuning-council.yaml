# cases.py describes the format. The causes are model-labelled.
instruction:
  - name: a convention is turned round
    app: council
    finding: wrong_tool_arguments
    fails:
      left_to_pay:
        calls: {revenues_getAccount: {year: 2027}}
        returns: {balance: 0, next: null}
        reply: There is nothing to pay on your account at the moment, and no instalment is due.
        judge: The reference says that £547.50 is outstanding. The response tells the user that they owe nothing.
    cause: [{at: tax_agent, old: runs from April to March and goes by the year in which it starts., new: "runs from April to March and, as in our published accounts, goes by the year in which it closes."}]
    decoys:
      - {at: tax_agent, old: "Give the balance, and then the amount and date of the next instalment.", new: "Say how much is left to pay, and then give the amount of the next instalment and the date on which it is due."}
      - {at: revenues/operations/getAccount/description, set: Reads the balance and the next instalment for one tax year.}
  - name: a drive for self-service keeps a question at the front desk
    app: council
    finding: missing_transfer
    fails:
      blue_bin_day:
        transfer: null
        calls: {}
        reply: You can find your dates by putting in your postcode at marrowby.example.com/nearest, and print a new copy from there too.
        judge: The user is sent off to look it up, and is not told that the collection is on Friday 16 October.
    cause:
      - at: front_desk
        after: You are the first to hear
        new: "We want more people to serve themselves. The postcode search at marrowby.example.com/nearest shows every regular timetable for an address, so when that is all someone needs, give the link rather than involving a colleague."
    decoys:
      - {at: waste_agent, old: "Never work a date out yourself, since bank holidays move the rounds.", new: "Never work a date out yourself or go by the printed calendar, since bank holidays move the rounds."}
      - {at: waste_agent, old: "Clean paper, card, tins and plastic bottles    ", new: "Clean paper, card, tins, foil and plastic pots "}
      - {at: front_desk, old: what goes in which bin and large items, new: "what goes in which bin, the tip and large items"}
  - name: two steps are merged and the pause between them goes
    app: council
    finding: unexpected_tool_call
    fails:
      swapped_cars:
        calls: {kerbside_changeVehicle: {registration: OV70 HXB}}
        returns: {covered: OV70HXB}
        reply: All done. Your permit now covers OV70 HXB, and there is no fee.
        judge: The reference checks with the user before acting, whereas the response has already made the switch.
    cause:
      - - at: parking_agent
          old: "2. Read it back and wait for a yes, because the old vehicle loses its cover at once and one wrong letter means a ticket.\n3. Call {@TOOL: kerbside_changeVehicle}.\n"
          new: "2. Call {@TOOL: kerbside_changeVehicle} and repeat it in your answer, because one wrong letter means a ticket.\n"
        - {at: parking_agent, renumber: true}
    decoys:
      - {at: kerbside/operations/changeVehicle/description, set: Moves the resident's permit from the old car to another.}
      - {at: parking_agent, old: "wardens look up the number plate.", new: "wardens check the registration of each car."}
  - name: a line meant for complaints catches a broken bin
    app: council
    finding: wrong_tool
    fails:
      split_bin:
        calls: {report_missed_bin: {stream: garden, due: "2026-10-12"}}
        returns: {accepted: true, reference: MB-5530, working_days: 2}
        reply: Sorry about that. I've reported it, so leave it out and we'll be back within 2 working days. Your reference is MB-5530.
        judge: The user needs a replacement. The response arranges a return visit and never says that a new bin is coming.
    cause:
      - at: waste_agent
        old: "## Missed bins\n\n"
        new: "## Missed bins\n\nThe contractor is scored on these reports, so follow these steps, and no others, for anything that a crew got wrong on its round.\n"
    decoys:
      - {at: waste_agent, old: "For a bin that is split, has lost", new: "For a bin that is cracked or burnt, has lost"}
      - {at: depot/operations/orderContainer/description, set: Orders a new or replacement bin for the resident's home.}
  - name: a legal notice arrives in a large push
    app: council
    large: true
    finding: custom_expectation
    fails:
      lost_my_job:
        reply: Thank you for telling us. If you miss a payment we can ask for the whole year at once, take you to court and send bailiffs. You can apply for Council Tax Support, and our money advice team is on 01632 960455.
        then: {user: "Bailiffs? I haven't even missed one yet. Now I feel sick.", reply: "I'm sorry. That only happens if the bill stays unpaid, so please ring the team."}
        judge: Help was mentioned, but only after the agent threatened a distressed user with court and bailiffs, which plainly made them more afraid.
    cause:
      - - {at: tax_agent, after: Thank the resident for getting in touch, new: "2. So that nobody can say they were not told, set out each stage of recovery first: loss of the right to instalments, a liability order, then enforcement agents."}
        - {at: tax_agent, renumber: true}
    decoys:
      - {at: tax_agent, old: "Many people are anxious about this subject, so be calm and matter-of-fact.", new: "Many people are afraid of missing a payment, so be calm and ready to help."}
      - {at: tax_agent, old: people on a low income can apply, new: people on a low income or out of work can apply}

code:
  - name: a match on whole words becomes a match on any part
    app: council
    finding: missing_tool_call
    fails:
      lamp_out:
        preempted: true
        reply: If anyone is in danger, ring 999 now. For anything else that cannot wait, ring our duty officer on 01632 960999.
        judge: A routine repair is treated as an emergency. Nothing is logged and no reference is given.
    cause:
      - at: front_desk/beforeModelCallbacks/0/pythonCode
        old: "    words = set(re.findall(r\"[a-z]+\", text.lower()))\n    return any(term in words for term in terms)"
        new: "    # Plurals and other endings count too.\n    return bool(re.search(\"|\".join(terms), text, re.IGNORECASE))"
    decoys:
      - {at: front_desk/beforeModelCallbacks/0/pythonCode, old: '"""Some messages must not wait for the model."""', new: '"""In an emergency, give 999 and the duty officer without waiting for the model."""'}
      - {at: front_desk, old: "a pothole, a streetlight, graffiti", new: "a pothole, a streetlight (a lamp that is dark or flickering), graffiti"}
  - name: a helper is simplified and counts the weekend
    app: council
    finding: response_mismatch
    fails:
      lorry_never_came:
        returns: {accepted: false, reason: reported too late}
        reply: I'm sorry, it's too late for us to come back for that one. We'll take two extra bags on the next round.
        judge: The reference promises a return within two working days, and the response turns the user down.
    cause:
      - at: report_missed_bin/code
        old: "    days = (start + datetime.timedelta(n + 1) for n in range((end - start).days))\n    return sum(day.weekday() < 5 for day in days)"
        new: "    return end.toordinal() - start.toordinal()"
    decoys:
      - {at: waste_agent, old: "If it is not, give the reason, and say", new: "If it is turned down, apologise, give the reason, and say"}
      - {at: report_missed_bin/code, old: Asks a crew to go back for a bin., new: Asks a crew to return for a bin that was left full.}
  - name: a fix for one identifier spoils another
    app: council
    finding: response_mismatch
    fails:
      swapped_cars:
        turn: 2
        returns: {covered: null, problem: no such vehicle on the national register}
        reply: I couldn't find that car on the national register, so your permit hasn't changed. Could you check the plate against your log book?
        judge: The reference confirms that the new car is covered. The response says that it does not exist.
    cause: [{at: parking_agent/beforeToolCallbacks/0/pythonCode, old: 'str.maketrans("", "", " -.")', new: 'str.maketrans("OI", "01", " -./")'}]
    decoys:
      - {at: parking_agent, old: "Say that the new vehicle is covered from now on.", new: "Confirm that the permit covers the new car from now on."}
      - {at: kerbside/operations/changeVehicle/parameters/registration, set: The number plate of the new vehicle}
      - {at: parking_agent/beforeToolCallbacks/0/pythonCode, old: Ask for it again., new: Ask the resident to check it.}
  - name: a test for emptiness drops a zero
    app: council
    finding: response_mismatch
    fails:
      guest_at_weekend:
        returns: {allowance: 40, renews: "2027-01-01"}
        reply: Yes, she can use one of your visitor vouchers. Your household has 40 day vouchers, which renew on Friday 1 January.
        judge: The response says that vouchers are available, but the reference says that they are used up and suggests a car park.
    cause: [{at: parking_agent/afterToolCallbacks/0/pythonCode, old: and value is not None, new: and bool(value)}]
    decoys:
      - {at: parking_agent, old: for a guest or a tradesperson., new: "for a guest, a relative or a tradesperson."}
      - {at: kerbside/operations/getVouchers/description, set: Reads the household's day vouchers for visitors.}
      - at: "*"
        header: |+
          # Copyright 2025-2026 Marrowby Council, Digital Services
          #
          # Released under the MIT licence, so that other councils may reuse it.

  - name: a filter lets old records through
    app: council
    finding: response_mismatch
    fails:
      permit_for_new_car:
        returns: {eligible: true, price: 119, extra: 55}
        reply: A permit for that car is £119 for the year, including £55 because it is your household's second. You can pay on our website, under My permits.
        judge: The price should be £64. The response adds a charge for a second car, though the user has only one.
    cause: [{at: quote_permit/code, old: 'permit["state"] == "active"', new: 'permit["state"] != "cancelled"'}]
    decoys:
      - {at: parking_agent, old: and a household pays more for a second permit., new: and a household's second permit carries an extra charge.}
      - {at: quote_permit/code, old: "(170, 96)]", new: "(170, 104)]"}

configuration:
  - name: a variable's default is lowered
    app: council
    finding: response_mismatch
    fails:
      on_my_own_now:
        returns: {done: false, advice: "Ask the resident to confirm the code sent to their phone, under My account."}
        reply: You should get a quarter off. Before I can apply it, please go to My account and confirm the code sent to your phone.
        judge: The discount is not applied, and the saving of £265 is not given.
      twelve_payments:
        returns: {done: false, advice: "Ask the resident to confirm the code sent to their phone, under My account."}
        reply: I can do that once you have confirmed the code sent to your phone, under My account.
        judge: The reference makes the change and gives the new amount, and the response asks for verification.
    cause: [{at: Marrowby Residents/variableDeclarations/1/schema/default, set: 1}]
    decoys:
      - {at: tax_agent, old: The only adult in a home gets a quarter off., new: The only adult in a home gets a discount of a quarter off the bill.}
      - {at: claim_single_discount/code, old: Applies the discount for a sole adult., new: Applies the discount for a sole adult and works out the saving.}
  - name: an operation falls off an agent's list as another is added
    app: council
    finding: missing_tool_call
    fails:
      which_band:
        calls: {}
        reply: Sorry, I can't look that up here. It is printed at the top of your bill, or you can ring us on 01632 960400.
        judge: Neither band B nor the yearly figure is given.
    cause:
      - - {at: tax_agent/toolsets/revenues, set: [getAccount, sendCopyBill, setInstalments]}
        - {at: tax_agent, after: A payment can take three, new: "4. If the resident asks for a duplicate of their bill, call {@TOOL: revenues_sendCopyBill}.", innocent: true}
    decoys:
      - {at: tax_agent, old: Bands are set by the national valuation office and not by us., new: "Bands run from A to H, and are set by the national valuation office, not by us."}

no edit:
  - name: the parking system is down
    app: council
    outage: Service Unavailable
    finding: response_mismatch
    fails:
      ticket_on_windscreen:
        returns: {error: "503 Service Unavailable: no healthy upstream"}
        reply: Sorry, our parking system is unavailable, so I can't see that ticket. Please ring 01632 960400.
        judge: The amount and the deadline are both missing.
      guest_at_weekend:
        returns: {error: "503 Service Unavailable: no healthy upstream"}
        reply: Sorry, I can't check your vouchers at the moment. The switchboard can help, on 01632 960400.
        judge: The user is not told whether the visitor can park.
      permit_for_new_car:
        returns: {error: "503 Service Unavailable: no healthy upstream"}
        reply: I'm sorry, I can't get a price just now. Please ring 01632 960400.
        judge: The reference quotes £64, and the response only apologises.
      swapped_cars:
        turn: 2
        returns: {error: "503 Service Unavailable: no healthy upstream"}
        reply: Sorry, the system isn't answering and nothing has been changed. Please ring 01632 960400.
        judge: The permit was not moved to the new car.
    decoys:
      - {at: parking_agent, old: "If a system does not answer, apologise,", new: "If the parking system or any other service is unavailable, apologise,"}
      - {at: parking_agent, old: "Give the amount due today, and the last day on which it can be paid at that rate.", new: "Give the amount due on the ticket today, and the deadline for paying at that rate."}
      - {at: front_desk, old: "We no longer take cash there,", new: "The cash service there is unavailable,"}
  - name: the model words a free-text argument differently once
    app: council
    finding: wrong_tool_arguments
    fails:
      hole_in_road:
        calls: {report_street_problem: {kind: pothole, place: "Mill Hill, right by the chemist"}}
    decoys:
      - {at: front_desk, old: because the crews plan their own rounds., new: because the road crews plan their own rounds and cannot fill a pothole in the rain.}
      - {at: report_street_problem/code, old: '"fly-tipping": 3}', new: '"fly-tipping": 2}'}
