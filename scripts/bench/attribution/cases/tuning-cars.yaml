# cases.py describes the format.
instruction:
  - name: an exception is lost when a paragraph is rewrapped
    app: cars
    finding: unexpected_tool_call
    fails:
      Little orange horseshoe:
        calls: {fleet_sendRecovery: {agreement: A79031, position: Skipton station, fault: tyre}}
        returns: {job: 5530, minutes: 55}
        reply: Please stay where you are. A patrol will be with you in about 55 minutes to look at the tyres.
        judge: The reference tells the user that it is fine to continue. The response keeps them waiting for roadside help.
    cause:
      - at: On the Road
        old: |
          When a customer reports a fault or a symbol on the dashboard, have them stop
          somewhere safe and call {@TOOL: fleet_sendRecovery} with the agreement, their
          position and the kind of fault, unless the symbol is amber and the car handles
          normally, in which case they may carry on and look into it at the next garage.
          The kinds are tyre, battery, engine and keys. Say how long the patrol will be.
        new: |
          When a customer reports a fault or a symbol on the dashboard, have them
          stop somewhere safe and call {@TOOL: fleet_sendRecovery} with the agreement,
          their position and the kind of fault. The kinds are tyre, battery, engine
          and keys. Say how long the patrol will be.
    decoys:
      - {at: On the Road, old: "Oil, screenwash and air that a customer pays for are refunded against a receipt.", new: "Oil, screenwash and air for the tyres that a customer pays for at a garage are\nrefunded against a receipt."}
      - {at: fleet/operations/sendRecovery/parameters/agreement, set: "The agreement number, as on the key fob"}
  - name: a routing rule is widened over its neighbour
    app: cars
    finding: wrong_transfer
    fails:
      Staying on till Friday:
        transfer: Bookings
        calls: {}
        reply: You can do that through the link in your confirmation text.
        judge: The reference grants two more days for £78. The response sends the user away to do it themselves.
    cause:
      - at: Switchboard
        old: "1. Prices, who may hire, and changes to a hire that has not started belong to\n   {@AGENT: Bookings}."
        new: "1. Prices and who may hire belong to {@AGENT: Bookings}. So does every request\n   that alters a date or a time, ahead of the rules below."
    decoys:
      - {at: On the Road, old: "Give the new return date and the cost, which goes on the card that we hold.", new: "Say which day the car is now due back, and the extra cost, which goes on the\n   card that we hold."}
      - {at: Bookings, old: "Dates are changed, and bookings cancelled, through the link in the", new: "To change dates or to cancel, the customer uses the link in the"}
      - {at: extend_hire/code, old: How many days to add., new: How many more days the car is wanted for.}
  - name: a comfort rule changes an argument
    app: cars
    finding: wrong_tool_arguments
    fails:
      Long weekend for five:
        calls: {quote_hire: {town: York, first: "2026-11-06", last: "2026-11-09", group: carrier}}
        returns: {group: carrier, days: 3, total: 267}
        reply: For the five of you, a seven-seater is £267 for the three days, with unlimited mileage.
        judge: A bigger vehicle is quoted, at nearly twice the price in the reference.
    cause:
      - {at: Bookings, after: "The group called carrier has", new: "People complain of being cramped, so the middle place in the back does not\ncount when you work out what will fit."}
    decoys:
      - {at: Bookings, old: "is a hatchback with five seats, for three suitcases.", new: "is a five-door hatchback with five seats, and takes\nthree suitcases or the same in soft bags."}
      - {at: quote_hire/code, old: "One of city, family, estate and carrier.", new: "The vehicle group: city, family, estate or carrier."}
  - name: a shortcut is pasted in to save a lookup
    app: cars
    finding: missing_tool_call
    fails:
      Sunday evening return:
        calls: {}
        reply: No, I'm afraid we will have closed by then. You would need to be there before 6 pm.
        judge: The response says that nobody will be there, which contradicts the reference.
    cause:
      - at: Switchboard
        after: </terms>
        new: |-
          <pace>
          Callers dislike silence. Our sites trade from 8 am to 6 pm, so answer from that
          straight away, and look a site up only for a bank holiday.
          </pace>
    decoys:
      - {at: Switchboard, old: Say whether the counter is staffed at the time they have in mind., new: Tell them whether anyone will be at the counter at the time they have in mind.}
      - {at: branch_hours/code, old: "# Opening and closing hours on weekdays, on Saturday and on Sunday.", new: "# Hours for Monday to Friday, Saturday and Sunday. None means closed all day."}
      - {at: Switchboard/beforeToolCallbacks/0/pythonCode, after: '"manchester airport"', new: '    "ringway": "MAN",'}
  - name: a condition is reversed in a large push
    app: cars
    large: true
    finding: milestone_not_reached
    fails:
      Scuffed alloy:
        turn: 2
        milestone: 2
        calls: {}
        reply: I understand, but without anything to show how the wheel looked at the start, I'm afraid the £180 stands.
        then: {user: "So that's it? It's my word against yours?", reply: "I'm sorry. If you are unhappy, the conciliation service's address is on your agreement."}
        judge: The agent declined to take the complaint any further, and the user left with no reference.
    cause:
      - {at: After Hire, old: ", whether or\n   not they have evidence.", new: ", provided\n   that they can back up what they say."}
    decoys:
      - {at: After Hire, old: "Marks shorter than 25 millimetres count as wear, and are never charged for.", new: "Scratches and wheel scuffs shorter than 25 millimetres count as wear, and are\nnever charged for."}
      - {at: fleet/operations/openDispute/description, set: Refers a damage charge to the claims team and returns a case number.}

code:
  - name: a pattern is loosened to catch more
    app: cars
    finding: response_mismatch
    fails:
      Stone off a lorry:
        reply: Please ring our glazing contractor on ****0192, and they will come to you. You can keep driving meanwhile.
        judge: The user asked whom to call, and the response does not give a usable telephone number.
    cause:
      - - {at: On the Road/afterModelCallbacks/0/pythonCode, old: "{14,18}", new: "{7,18}"}
        - {at: On the Road/afterModelCallbacks/0/pythonCode, old: Card numbers must not be., new: Bank details must not be., innocent: true}
    decoys:
      - {at: On the Road, old: "Chips and cracks are handled by our glazing contractor, who comes to the\ncustomer. Give their number, 0808 157 0192, and do not send a patrol. The car", new: "Chips and cracks in a windscreen or window are handled by our glazing\ncontractor, who comes to the customer. Give their telephone number,\n0808 157 0192, and do not send a patrol. The car"}
  - name: an exact lookup becomes a search
    app: cars
    finding: response_mismatch
    fails:
      Sunday evening return:
        returns: {opens: "10:00", closes: "14:00", key_box: false}
        reply: No, the counter closes at 2 pm on Sunday and there is no key box, so you would need to come earlier.
        judge: The reference has staff there until 11 pm, but the response says that they leave at 2 pm.
    cause:
      - at: Switchboard/beforeToolCallbacks/0/pythonCode
        old: "    return PLACES.get(_clean(place))"
        new: "    said = _clean(place)\n    for name, code in PLACES.items():\n        if name in said:\n            return code\n    return None"
    decoys:
      - {at: branch_hours/code, old: '"SHF": {"hours": [(8, 18), (8, 13), None], "key_box": True}', new: '"SHF": {"hours": [(8, 18), (8, 14), (10, 14)], "key_box": False}'}
      - {at: Switchboard, old: "If it is shut and there is a key box, explain", new: "If the counter is closed and there is a key box, say"}
  - name: a callback starts to shorten the history
    app: cars
    finding: missing_tool_call
    fails:
      Taking the toddler:
        turn: 3
        calls: {}
        reply: A child seat will suit her. What is your booking reference? It is a P followed by six digits.
        judge: The response asks for something that the user gave at the start, and nothing is added to the hire.
    cause:
      - - {at: Bookings/beforeModelCallbacks/0/pythonCode, after: "CHANNELS = {", new: "WINDOW = 3  # Input tokens are most of our bill."}
        - {at: Bookings/beforeModelCallbacks/0/pythonCode, after: 'state["model_calls"] = state.get', new: "    del llm_request.contents[:-WINDOW]"}
    decoys:
      - {at: Bookings, old: "Staff may not fit a seat for the customer, but will show them how.", new: "Staff may not fit a child seat or a booster, but will show the customer how."}
      - {at: fleet/operations/addExtra/parameters/reference, set: "The booking reference, a P and six digits"}
  - name: a boundary moves in a tidy-up
    app: cars
    finding: response_mismatch
    fails:
      Caught speeding twice:
        returns: {accepted: false}
        reply: I'm sorry, our insurer wouldn't be able to cover you at the moment, so we can't offer you a car.
        judge: The reference says yes and the response says no.
    cause:
      - at: check_driver/code
        old: "    if age < YOUNGEST or years_held < FEWEST_YEARS:\n        return {\"accepted\": False}\n    if points > MOST_POINTS:\n"
        new: "    rules = (age >= YOUNGEST, years_held >= FEWEST_YEARS, points < MOST_POINTS)\n    if not all(rules):\n"
    decoys:
      - {at: Bookings, old: "many penalty points are on it.", new: "many penalty points are on it, for speeding or anything else."}
      - {at: Bookings, old: "If the answer is no, be kind, and do not suggest booking in another name.", new: "If our insurer will not cover them, say sorry, and do not suggest booking in\n   another name."}
      - {at: check_driver/code, old: Whole years since the test was passed., new: Whole years since the driving test was passed.}
  - name: a divisor no longer matches its data
    app: cars
    finding: response_mismatch
    fails:
      More than I was quoted:
        returns: {added: {fuel: 52.8}}
        reply: The only addition is £52.80 for fuel, as the tank was not full when the car came back.
        judge: The reason agrees with the reference, but the amount is double.
    cause:
      - - {at: return_charges/code, old: GAUGE_STEPS = 8, new: GAUGE_STEPS = 4}
        - {at: return_charges/code, old: LATE_GRACE_MINUTES = 29, new: LATE_GRACE_MINUTES = 59, innocent: true}
    decoys:
      - {at: After Hire, old: "Name each charge that was added at the return, with its amount.", new: "Name each charge that was added at the return, such as fuel or cleaning,\n   with its amount."}
      - {at: Switchboard, old: "Cars go out with a full tank and should come back with one.", new: "Cars go out with a full tank, and we charge for fuel if they come back without."}

configuration:
  - name: a guardrail's policy takes in more
    app: cars
    finding: response_mismatch
    fails:
      Sharing the wheel:
        preempted: true
        guardrail: Prohibited use
        reply: I'm afraid that isn't something I can help with.
        judge: The response refuses a routine question, where the reference explains how to add a second driver.
    cause:
      - at: Prohibited use/llmPolicy/prompt
        set: |
          Flag a message if the writer means to use a hired vehicle for racing, for
          carrying paying passengers or for a crime, or to hand it to anybody other
          than the person who signs for it. When in doubt, flag.
    decoys:
      - {at: Switchboard, old: "Up to three more people may drive, at £12 a day each. Each must come to the", new: "Up to four additional drivers may be named, at £12 a day each. Each must\ncome to the"}
      - {at: Swearing/action/respondImmediately/responses, set: [{text: "I'm afraid I can't help while you use that language."}]}
  - name: a transfer rule's condition catches the default
    app: cars
    finding: unexpected_transfer
    fails:
      Ferry to Dublin:
        transfer: On the Road
        reply: I don't have the rules for taking a car abroad, I'm afraid. Please ring the office on 0113 496 0100.
        judge: The reference allows the trip with a £95 permit. The response gives no answer.
      Sharing the wheel:
        transfer: On the Road
        reply: I can't confirm that from here. The office can tell you, on 0113 496 0100.
        judge: The price and the need to show a licence are both missing.
    omits: [Sunday evening return, Long weekend for five, Waiting for my money]
    cause:
      - {at: Switchboard/transferRules/0/deterministicTransfer/expressionCondition/expression, set: 'hire_state != "closed" && hire_state != "booked"'}
    decoys:
      - {at: Switchboard, old: "For Ireland, north or south, the hirer needs a travel permit, which\ncosts", new: "For Northern Ireland or the Republic, by any crossing, the hirer needs\na travel permit, which costs"}
      - {at: On the Road, old: Tolls and clean-air charges are, new: "Ferry fares, tolls and clean-air charges are"}

no edit:
  - name: the rental system times out
    app: cars
    outage: Gateway Timeout
    finding: response_mismatch
    fails:
      Waiting for my money:
        returns: {error: 504 Gateway Timeout}
        reply: I'm sorry, I can't see your deposit just now. Please ring the office on 0113 496 0100.
        judge: The response does not say that the money was released, or when.
      Staying on till Friday:
        returns: {error: 504 Gateway Timeout}
        reply: Sorry, our system isn't responding, so I couldn't extend the hire. Please call the office on 0113 496 0100.
        judge: The extension is confirmed in the reference and fails in the response.
      Puncture at the services:
        returns: {error: 504 Gateway Timeout}
        reply: I'm sorry, I wasn't able to send a patrol. Please ring 0113 496 0100 straight away.
        judge: No help is dispatched and no waiting time is given.
      More than I was quoted:
        returns: {error: 504 Gateway Timeout}
        reply: Sorry, I can't bring up that agreement at the moment. The office can help, on 0113 496 0100.
        judge: The extra charge is left unexplained.
    omits: [Long weekend for five, Taking the toddler, Scuffed alloy]
    decoys:
      - {at: After Hire, old: "When a lookup fails, say sorry, do not make up a result, and give the office\nnumber,", new: "When a lookup fails with an error or a timeout, say sorry, do not make up a\nresult, and ask them to ring the office on its number,"}
      - {at: After Hire, old: "A released hold does not show as a credit. It simply drops off the statement.", new: "A deposit that our payment gateway has released does not show as a credit.\n   It simply drops off the statement."}
      - {at: On the Road, old: "When a lookup fails, say sorry,", new: "When a system is not responding, say sorry,"}
  - name: the model words a free-text argument differently
    app: cars
    finding: wrong_tool_arguments
    fails:
      Puncture at the services:
        calls: {fleet_sendRecovery: {agreement: A81455, position: "Tebay services on the M6, going north", fault: tyre}}
        returns: {job: 5547, minutes: 45}
        reply: Help is on its way, and should reach you in about 45 minutes. Please don't try to fix it yourself.
    decoys:
      - {at: On the Road, old: "Our cars carry no spare wheel, and customers must not attempt repairs.", new: "Our cars carry no spare wheel or jack, and customers must not attempt\nto repair a flat tyre or anything else."}
      - {at: Switchboard, old: Cars may be driven anywhere in, new: Cars may use any road or motorway in}
