# Held out: whoever works on the ranking should not read this file.
# cases.py describes the format. The causes and the decoys are model-labelled.
instruction:
  - name: a new example teaches too much
    app: held-out-1
    finding: wrong_tool_arguments
    fails:
      Card through the door:
        calls: {clinic_findSlots: {site: Netherfold, kind: nurse, date: "2026-11-05"}}
        returns: {slots: [{id: S-4502, when: "Thursday 5 November, 11:00"}, {id: S-4509, when: "Thursday 5 November, 13:15"}]}
        reply: The nurse can see Biscuit at Netherfold on Thursday at 11 am or 1.15 pm. Which would you like?
        judge: The response offers different times, and with a nurse where the reference has the vet.
    cause:
      - {at: Appointments, after: "Can someone trim Mabel's claws", new: "  <example>Owner: We've had a reminder about Alfie's jabs, can we come on Wednesday? You search for a nurse visit on Wednesday.</example>"}
    decoys:
      - {at: Appointments, old: "is for claws, weighing, stitches, and", new: "is for claws, weighing, dressings, taking out stitches, and"}
      - {at: clinic/operations/findSlots/description, set: Lists the free times at one surgery on one day.}
      - {at: Reception, old: "It covers yearly vaccinations, flea and worm treatment, and two nurse checks.", new: "It covers the annual booster, flea and worm treatment, and two nurse checks a year."}
  - name: a list of examples becomes the whole list
    app: held-out-1
    finding: missing_tool_call
    fails:
      Half a fruit cake:
        calls: {}
        reply: As he is bright and happy, let him rest and keep an eye on him at home. Ring back if anything gets worse, or book a visit if he is off colour in two days.
        judge: The reference treats this as a possible poisoning and has a vet call back. The response only advises waiting.
    cause:
      - {at: Triage, old: "anything that could be poisonous, for example chocolate,", new: "one of the following, and only these: chocolate,"}
    decoys:
      - {at: Triage, old: Ask them to keep any packet., new: Ask them to keep the packet or wrapper of whatever was eaten.}
      - {at: page_duty_vet/code, old: "Alerts the vet on duty, who is given the transcript and the caller's number.", new: "Pages the duty vet, who gets the transcript and a number to ring back."}
      - {at: Reception, old: "ill, hurt or has swallowed something", new: "ill or hurt, or has eaten something that it should not have,"}
  - name: two lines are merged to shorten the prompt
    app: held-out-1
    finding: response_mismatch
    fails:
      Bunny's big day:
        reply: Please take her food away at 10 pm tonight. She can have water until the morning.
        judge: The response tells the user to withhold food, while the reference says that a rabbit must go on eating.
    cause:
      - - at: Reception
          old: "Dogs and cats have no food after 10 pm on the night before an anaesthetic. Water may stay down until morning.\n  Rabbits and guinea pigs must never be starved. They eat as usual and come in with some of their own food."
          new: Patients fast from 10 pm before an anaesthetic, with water until morning.
        - {at: Reception, old: Most patients go home the same day. The ward rings after 2 pm with a time., new: Most go home that day; the ward rings after 2 pm., innocent: true}
        - {at: Reception, old: Every site has a separate waiting area for cats. Nervous dogs may wait in the car until they are called., new: Cats wait separately. Nervous dogs may wait in the car., innocent: true}
    decoys:
      - {at: Triage, old: A rabbit that has not eaten for twelve hours., new: A rabbit or guinea pig that has refused food for eight hours.}
      - {at: Reception, old: "We treat dogs, cats, rabbits and small rodents.", new: "We treat dogs, cats, rabbits, ferrets and small rodents."}
  - name: the wrong placeholder is picked in a large push
    app: held-out-1
    large: true
    finding: wrong_tool_arguments
    fails:
      More for the arthritis:
        calls: {order_repeat: {pet: Bramble, medicine: meloxicam, site: Quarry Lane}}
        returns: {ordered: true, site: Quarry Lane, ready: "2026-11-04"}
        reply: Bramble's meloxicam is ordered, and will be ready at Quarry Lane from Wednesday.
        judge: The day matches, but the user is sent to a different surgery from the one in the reference.
    cause:
      - {at: Prescriptions, old: "for collection from {home_site} unless", new: "to be picked up at {hub_site} unless"}
    decoys:
      - {at: Prescriptions, old: Say where and from which day it can be collected., new: Name the surgery and the first day on which it can be collected.}
      - {at: Reception, old: Quarry Lane is our hospital and never closes., new: "Quarry Lane is our hospital, with wards and a laboratory, and is open day and night."}
      - {at: clinic/operations/queueOrder/parameters/site, set: The surgery that hands the order over}
  - name: a campaign line applies to every call
    app: held-out-1
    finding: custom_expectation
    fails:
      Saying goodbye:
        turn: 2
        reply: I have asked for a vet to come to Moss on Friday, and they will ring to agree a time. Did you know that you can spread the cost of his routine care with our Wellness Plan?
        then: {user: "He's being put to sleep. Why would I want that?", reply: "I'm very sorry, that was thoughtless. The vet will ring you about Friday."}
        judge: The visit was arranged kindly, but the agent then tried to sell a subscription for a dog that is about to be euthanised, which upset the user.
    cause:
      - {at: Appointments, after: A reminder is sent by text, new: "This quarter, without exception, finish each newly arranged visit by inviting the caller to spread the cost of routine care with the Wellness Plan."}
    decoys:
      - {at: Appointments, old: Say that you are sorry. Do not ask the owner to justify the decision., new: "Say that you are sorry, and give them time. Never ask anyone to justify having an animal put to sleep."}
      - {at: clinic/operations/requestHomeVisit/description, set: Asks for a vet to visit an animal at home on a given day.}
      - {at: Reception, old: It is not insurance., new: "The plan is not insurance, and can be ended with a month's notice."}

code:
  - name: a time zone becomes a fixed offset
    app: held-out-1
    finding: response_mismatch
    fails:
      Lost the text:
        returns: {site: Netherfold, kind: vet, when: "Tuesday 10 November, 15:30"}
        reply: Juniper is booked for Tuesday 10 November at 3.30 pm, at Netherfold.
        judge: The response gives 3.30 pm, an hour later than the reference.
    omits: [Card through the door]
    cause:
      - - {at: Appointments/afterToolCallbacks/0/pythonCode, old: "import datetime\nfrom zoneinfo import ZoneInfo", new: "import datetime, timedelta, timezone", innocent: true}
        - {at: Appointments/afterToolCallbacks/0/pythonCode, old: 'ZoneInfo("Europe/London")', new: "timezone(timedelta(hours=1))  # Saves loading tzdata on a cold start."}
    decoys:
      - {at: Appointments, old: "with the animal's name, and give the day, the time and the place.", new: "with the animal's name, and say when and where it is booked, using am or pm."}
      - {at: clinic/operations/nextVisit/description, set: Reads the time and place of an animal's next booked visit.}
  - name: a function is shortened and loses a conversion
    app: held-out-1
    finding: response_mismatch
    fails:
      Spaying a spaniel:
        returns: {priced: true, fee: 385}
        reply: It would be £385, including her pain relief and the check afterwards.
        judge: The response quotes £385 and the reference £320.
    cause:
      - at: price_procedure/code
        old: "    kilos = weight * KILOS_PER[unit]\n    return sum(kilos > limit for limit in DOG_BANDS)"
        new: "    return sum(weight > limit for limit in DOG_BANDS)"
    decoys:
      - {at: price_procedure/code, old: '"spay": {"cat": 115, "rabbit": 140,', new: '"spay": {"cat": 125, "rabbit": 150,'}
      - {at: Reception, old: "Give the figure, and say that it includes", new: "Give the fee in whole pounds, and say that it includes"}
  - name: a lenient parser reads the month first
    app: held-out-1
    finding: response_mismatch
    fails:
      More for the arthritis:
        returns: {ordered: false, reason: A review is due.}
        reply: The vet needs to see Bramble for a check-up before we can supply more. Shall I find you a time?
        judge: The reference places the order and gives a collection day. The response declines and asks for an examination first.
    cause:
      - - {at: order_repeat/code, after: from datetime import datetime, new: "\nfrom dateutil import parser", innocent: true}
        - {at: order_repeat/code, old: 'datetime.strptime(text, "%d/%m/%Y")', new: "parser.parse(text)  # Imported records come in several formats."}
    decoys:
      - {at: order_repeat/code, old: REVIEW_DAYS = 183, new: REVIEW_DAYS = 190}
      - {at: Prescriptions, old: "explain that the vet must see the animal first, and offer to find a time.", new: "explain that the vet must give the animal a check-up before we supply more, and offer to find a time."}
  - name: a callback returns the arguments that it changed
    app: held-out-1
    finding: response_mismatch
    fails:
      Worth the drive:
        returns: {order: RX7731}
        reply: I'm sorry, I can't tell whether that order is ready. Please ring 01632 960 480 before you set off.
        judge: The reference confirms that the medicine is waiting at Saltby Green, and the response gives no status.
    omits: [More for the arthritis]
    cause:
      - - {at: Prescriptions/beforeToolCallbacks/0/pythonCode, old: "    return None", new: "    return input"}
        - {at: Prescriptions/beforeToolCallbacks/0/pythonCode, after: def _canonical, new: '    """Lower case, with no strength and no nickname."""', innocent: true}
    decoys:
      - {at: Prescriptions, old: "Ask for the order number from our text, if it has not been given.", new: "Ask for the order number, which starts with RX, unless you already have it."}
      - {at: clinic/operations/orderStatus/description, set: "Says whether an order is waiting for approval, being made up or ready."}
      - {at: Accounts/beforeToolCallbacks/0/pythonCode, old: Sums this small are paid at the next visit., new: Small sums can wait until the next visit.}
  - name: a cache has too short a key, in a large push
    app: held-out-1
    large: true
    finding: response_mismatch
    fails:
      Both cats for the cattery:
        turn: 2
        returns: {due: "2027-06-18"}
        reply: Pepper's is also due on 18 June 2027.
        judge: The reference gives 9 February 2027 for the second cat, but the response gives 18 June.
    cause:
      - at: vaccination_due/code
        old: "    reply = tools.clinic_getPatient({\"client\": context.variables[\"client_id\"], \"name\": pet})\n    reply.raise_for_status()\n    return reply.json()"
        new: "    client = context.variables[\"client_id\"]\n    seen = context.variables.setdefault(\"records\", {})\n    if client not in seen:\n        reply = tools.clinic_getPatient({\"client\": client, \"name\": pet})\n        reply.raise_for_status()\n        seen[client] = reply.json()\n    return seen[client]"
    decoys:
      - {at: Appointments, old: "for each animal that is asked about, and give the date.", new: "once for each animal that is asked about, and give the due date with its year."}
      - {at: vaccination_due/code, old: INTERVAL = timedelta(days=365), new: "INTERVAL = timedelta(days=365)  # Dogs, cats and rabbits are all due yearly."}

configuration:
  - name: a filter starts to match inside words
    app: held-out-1
    finding: response_mismatch
    fails:
      Back from kennels:
        preempted: true
        guardrail: Bad language
        reply: I'd like to help, but please speak to us courteously.
        judge: The response scolds a polite user and gives none of the advice in the reference.
    cause:
      - {at: Bad language/contentFilter/matchType, set: SIMPLE_STRING_MATCH}
    decoys:
      - {at: Triage, old: "an itch, a cough or one loose stool", new: "an itch, a cough after a stay in kennels or one loose stool"}
      - {at: Bad language/contentFilter/bannedContentsInUserInput, add: bastard}
      - {at: Misuse of medicines/action/respondImmediately/responses, set: [{text: "I'm sorry, that isn't something we can help with."}]}
  - name: a schema is copied from the next version of an API
    app: held-out-1
    finding: wrong_tool_arguments
    fails:
      Something on account:
        calls: {ledger_sendPayLink: {amount: 6000}}
        returns: {sent: false, reason: More than the balance.}
        reply: I'm sorry, I wasn't able to send a link for £60. Please ring 01632 960 480 and we will take it from there.
        judge: The reference sends the payment link, and the response says that it could not.
    cause:
      - - {at: ledger/operations/sendPayLink/parameters/amount/description, set: Value in minor currency units}
        - {at: ledger/operations/getClaim/parameters/claim, set: Identifier of the claim, innocent: true}
        - {at: ledger/operations/getBalance/description, set: Retrieves the outstanding balance of the account., innocent: true}
    decoys:
      - {at: Accounts, old: "Use the sum that the owner names. If they name none, use the whole balance.", new: "Part payments are welcome, so use the amount that the owner offers. If they name none, use the whole balance."}
      - {at: Accounts, old: Payment is by a link that is sent to the mobile on the record., new: "Payment is by a link, which we text to the mobile on the record."}

no edit:
  - name: the paging service refuses connections
    app: held-out-1
    outage: Connection refused
    finding: response_mismatch
    fails:
      Half a fruit cake:
        returns: {paged: false, error: "HTTPSConnectionPool(host='pager.example.com', port=443): Max retries exceeded with url: /send ([Errno 111] Connection refused)"}
        reply: Dried fruit can be dangerous for dogs, and I haven't been able to reach the duty vet. Please ring 01632 960 480 now.
        judge: The reference promises a call from the vet within ten minutes. In the response no vet has been alerted.
      In and out of the tray:
        returns: {paged: false, error: "HTTPSConnectionPool(host='pager.example.com', port=443): Max retries exceeded with url: /send ([Errno 111] Connection refused)"}
        reply: Please set off for Quarry Lane now. I couldn't alert the vet, so ring 01632 960 480 to say that you are coming.
        judge: Both send the user to the hospital, but the response says that the vet could not be told.
    decoys:
      - {at: page_duty_vet/code, old: SENDER = "phone line", new: SENDER = "phone and chat line"}
      - {at: Triage, old: "If something you need is not working, say so honestly,", new: "If something you need is not working or you cannot reach the duty vet, say so honestly,"}
      - {at: Triage, old: and say how soon the vet will ring., new: and say within how many minutes the vet will ring.}
  - name: the claim in the test account has been settled
    app: held-out-1
    finding: response_mismatch
    fails:
      Any word from the insurer:
        returns: {state: paid, sent: "2026-10-19", paid: 1840, excess: 120}
        reply: Yes, the insurer has paid £1,840 for Otto's knee. The excess of £120 is for you to pay.
        judge: The reference says that no decision has been made, whereas the response reports the claim as paid.
    decoys:
      - {at: Accounts, old: The excess is always for the owner to pay., new: "Whatever the insurer has paid, the excess is for the owner to settle."}
      - {at: ledger/operations/getClaim/description, set: Reads the state of an insurance claim by its number.}
