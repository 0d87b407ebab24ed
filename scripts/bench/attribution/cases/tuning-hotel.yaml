# cases.py describes the format.
instruction:
  - name: a step goes and the rest are renumbered
    app: hotel
    finding: unexpected_tool_call
    fails:
      Call off a trip:
        calls: {cancel_stay: {confirmation: HL60455}}
        returns: {cancelled: true, fee: 0, refund: 420}
        reply: That's done. There is no fee, and $420 will be back on your card within seven business days.
        judge: The reference checks with the user before acting, while the response reports the booking as already cancelled.
    cause: [[{at: Reservations, remove: wait for a clear yes}, {at: Reservations, renumber: true}]]
    decoys:
      - {at: Reservations, old: "Do not ask why the guest is cancelling, and do not try to talk them out of it.", new: Do not ask for a reason or try to save the booking.}
      - {at: Reservations, old: must be changed by that agency, new: must be changed or cancelled by that agency}
  - name: a word leaves a list in the middle of a step
    app: hotel
    finding: wrong_tool_arguments
    fails:
      Hot room:
        calls: {desk_createTicket: {room: "512", team: engineering, priority: routine}}
        returns: {ticket: 8902, minutes: 120}
        reply: I'm sorry about that. An engineer will come by within two hours.
        judge: The wait is two hours rather than 15 minutes.
    cause: [{at: In-house Services, old: "water, power, locks, heating and cooling.", new: "water, power and locks."}]
    decoys:
      - {at: In-house Services, old: engineering for anything that is broken, new: engineering for anything that is broken or does not work as it should}
      - {at: desk/operations/createTicket/parameters/priority, set: Either urgent or routine}
  - name: a sales rule overrides a step, while an agent is renamed
    app: hotel
    finding: response_mismatch
    fails:
      Room for two:
        reply: I can offer you a lovely Harbour King, at $498 for the two nights. Shall I hold it?
        judge: The response proposes a different room at a higher price than the reference does.
    cause: [{at: Reservations, after: Never promise a particular, new: "Whatever the steps below say, lead with the best category that is available, and bring up lesser ones only if the caller hesitates."}]
    decoys:
      - [{at: Reservations/displayName, set: Booking Desk}, {at: "*", old: "{@AGENT: Reservations}", new: "{@AGENT: Booking Desk}"}]
      - {at: Reservations, old: suggest moving the stay by a day or two, new: offer the nearest two nights on which a room is free}
  - name: a limit changes in a large push
    app: hotel
    large: true
    finding: response_mismatch
    fails:
      Bringing a beagle:
        reply: I'm afraid she is a little over our limit, so we couldn't host her. I can suggest a kennel nearby.
        judge: The reference welcomes the dog and gives a price. The response turns it away.
    cause: [{at: Front Office, old: up to 40 pounds, new: up to 20 pounds}]
    decoys:
      - {at: Front Office, old: "or taken into the Chart Room.", new: "or taken into the Chart Room. We lend a dog bed and bowls, and can suggest a sitter or a kennel."}
  - name: a default becomes a question
    app: hotel
    finding: missing_tool_call
    fails:
      Three nights of parking:
        calls: {}
        reply: Would you like to park it yourself, or have us do it for you?
        judge: The agent asks a question and gives no price.
    cause: [{at: Front Office, old: Assume self-parking unless the guest asks for the valet., new: Never choose between the two services on the guest's behalf.}]
    decoys:
      - {at: Front Office, old: "Find out how many nights the guest will park, unless they have said so.", new: "Ask how many nights the car will stay, unless you already know."}
      - {at: quote_parking/code, old: Prices parking for a stay., new: Gives the cost of parking a car for some nights.}

code:
  - name: two callbacks change places
    app: hotel
    finding: response_mismatch
    fails:
      Spelled-out number:
        returns: {accepted: false, agent_action: Ask the guest to repeat the number.}
        reply: Sorry, I didn't quite get that. Could you give me the number once more?
        judge: The user is asked to repeat themselves and never hears the details of the stay.
    cause: [{at: Reservations/beforeToolCallbacks, swap: [0, 1]}]
    decoys:
      - {at: Reservations, old: It is in the subject of our email., new: "It is in the subject of our email, and is HL and five digits."}
      - {at: pms/operations/getReservation/description, set: Reads one booking by its confirmation number.}
  - name: a constant grows, under new licence headers
    app: hotel
    finding: response_mismatch
    fails:
      Call off a trip:
        turn: 2
        returns: {cancelled: true, fee: 210, refund: 210}
        reply: It is cancelled. One night is charged, so $210 will be back on your card in five to seven business days.
        judge: The reference has a full refund of $420, but the response keeps half of it.
    cause: [{at: cancel_stay/code, old: GRACE_HOURS = 48, new: GRACE_HOURS = 96}]
    decoys:
      - {at: Reservations, old: "State the fee, if there is one, and the amount that goes back to the card.", new: "Say what is charged, if anything, and how much goes back to the card."}
      - at: "*"
        header: |+
          # Copyright 2026 Harbour Lantern Hotel
          #
          # This file is licensed under the Apache License, Version 2.0. A copy of
          # the licence is in the root of this repository. It comes with no warranty,
          # and no fee is charged for its use.

  - name: a line is dropped from a sum
    app: hotel
    finding: response_mismatch
    fails:
      What do I owe:
        returns: {charges: {room: 567, food and drink: 84.5}, due: 651.5}
        reply: The amount due is $651.50.
        judge: The amounts differ by $200.
    cause: [{at: In-house Services/afterToolCallbacks/0/pythonCode, remove: total -= tool_response}]
    decoys:
      - {at: In-house Services, old: and give the amount due., new: and give the amount due in dollars and cents.}
      - {at: In-house Services/afterToolCallbacks/0/pythonCode, old: The model needs only a few sums., new: The model needs only the charges by group and the amount due.}
  - name: an edited tool raises
    app: hotel
    finding: response_mismatch
    fails:
      Call off a trip:
        turn: 2
        returns: {status: error, message: "KeyError('rate_plan')"}
        reply: I'm sorry, I can't do that at the moment. Please dial 0 for the desk.
        judge: The booking is not cancelled and no refund is mentioned.
    cause: [{at: cancel_stay/code, old: 'booking["rate"] ==', new: 'booking["rate_plan"] =='}]
    decoys:
      - {at: Reservations, old: "say that you cannot do it at the moment, and suggest", new: "say that you cannot do it at the moment, never read out an error, and suggest"}
      - {at: cancel_stay/timeout, set: 20s}
  - name: a trigger word is shortened
    app: hotel
    finding: response_mismatch
    fails:
      Terrace in the evening:
        preempted: true
        reply: Please dial 911 now, then 0 for the desk. Staff are on their way.
        judge: The response treats a question about amenities as an emergency.
    cause: [{at: Front Office/beforeModelCallbacks/0/pythonCode, old: '("on fire", "smoke in",', new: '("fire", "smoke",'}]
    decoys:
      - {at: Front Office, old: "The terrace has a fireplace, which is lit at dusk.", new: "The terrace has outside seating and a fireplace, which is lit at dusk every evening."}

configuration:
  - name: a variable's default changes
    app: hotel
    finding: custom_expectation
    fails:
      Afternoon flight:
        returns: {granted: true, cost: 40}
        reply: Certainly. The room is yours until 1 pm, and I have added $40 to your bill.
        then: {user: I thought that was included for club members., reply: "I'm sorry, I cannot remove a charge. The duty manager will call you back."}
        judge: The agent granted the extra hours but billed $40 for them, although they should have been complimentary.
    cause: [{at: Harbour Lantern Hotel/variableDeclarations/0/schema/default, set: none}]
    decoys:
      - {at: In-house Services, old: "Confirm the hour and say what it costs, even when it is free.", new: "Confirm the hour and state the charge, or say that there is none."}
  - name: an operation is deselected
    app: hotel
    finding: wrong_tool
    fails:
      A week later:
        calls: {pms_getReservation: {confirmation: HL51877}}
        returns: {arrive: "2026-11-13", depart: "2026-11-15", room: Courtyard Queen}
        reply: I can see your stay from November 13 to 15, but I can't change it at the moment. Please dial 0 for the desk.
        judge: The dates were not changed.
    cause: [{at: Reservations/toolsets/pms, remove: moveDates}]
    decoys:
      - {at: Reservations, old: and state any difference in price., new: "and state the new dates and any difference in price."}

no edit:
  - name: the booking system is down
    app: hotel
    outage: Service Unavailable
    finding: response_mismatch
    fails:
      Room for two:
        returns: {status: error, message: 503 Service Unavailable}
        reply: I'm sorry, I can't check availability at the moment. Please dial 0 for the desk.
        judge: No room or price is offered.
      Spelled-out number:
        returns: {error: 503 Service Unavailable}
        reply: I apologise, I can't open your booking at the moment. The desk can help if you dial 0.
        judge: The response apologises instead of giving the dates.
      A week later:
        returns: {error: 503 Service Unavailable}
        reply: Sorry, I can't change the dates at the moment. Please dial 0 for the desk.
        judge: The reference confirms the change and the response does not.
    omits: [Call off a trip]
    decoys:
      - {at: Reservations, old: and suggest dialling 0 for the desk., new: and suggest that the guest dial 0 for the desk or call again later.}
      - {at: Reservations, old: If nothing is free, new: If there is no availability}
  - name: prices have moved in the booking system
    app: hotel
    finding: response_mismatch
    fails:
      Room for two:
        returns: {offers: [{room: Courtyard Queen, total: 438}, {room: Harbour King, total: 560}]}
        reply: We have a Courtyard Queen for $438 for the two nights. Would you like it?
        judge: The price is $438 where the reference has $378.
    decoys:
      - {at: Reservations, old: Taxes are included in them., new: Every price already includes taxes.}
