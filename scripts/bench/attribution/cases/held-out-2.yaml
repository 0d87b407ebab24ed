# Held out: whoever works on the ranking should not read this file.
# cases.py describes the format. The causes are model-labelled.
instruction:
  - name: a routing rule that takes precedence catches too much
    app: held-out-2
    finding: wrong_transfer
    fails:
      On crutches:
        transfer: Aftersales
        calls: {}
        reply: I'm sorry about your ankle. I can move your tickets to another date of the same show, up to 24 hours before it starts. Which date would suit you?
        judge: The reference reseats the user in the stalls for nothing. The response only offers a different date.
    cause:
      - at: Foyer
        old: "## Handing over\n\n"
        new: "## Handing over\n\nA message that quotes an OH number is about an existing sale, so it goes to the second desk below, whatever else it says.\n"
    decoys:
      - {at: Access, old: "The lift serves the stalls and the circle, but not the gallery.", new: "The lift serves the stalls and the circle. The gallery can be reached only by stairs."}
      - {at: Foyer, old: "disability, injury, hearing or sight", new: "disability, injury, mobility, hearing or sight"}
      - {at: orders/operations/requestMove/description, set: "Moves an order to seats that meet an access need, free of charge."}
  - name: a table is reworded to follow a style guide
    app: held-out-2
    finding: wrong_tool_arguments
    fails:
      Dad misses the words:
        calls: {assisted_dates: {show: A Winter Ledger, service: signed}}
        returns: {starts: ["2026-11-18T19:30"], sit: "stalls, front left"}
        reply: There is a signed performance on Wednesday 18 November at 7.30pm. He would see the interpreter best from the front left of the stalls.
        judge: The reference offers the captioned performance on 10 November. The response offers an interpreted one, on another date.
    cause:
      - - {at: Access, old: "People who are hard of hearing or have lost their hearing  ", new: "People who like to read along, or are learning English     "}
        - {at: Access, old: "People who use British Sign Language                       ", new: "D/deaf and deafened people                                 "}
        - {at: Access, old: "People who are blind or partially sighted                  ", new: "Blind and visually impaired people                         ", innocent: true}
    decoys:
      - {at: Access, old: Headsets that make the sound louder can be borrowed, new: Headsets and neck loops for hearing aids can be borrowed}
      - {at: assisted_dates/code, old: Lists the assisted performances of a show., new: Lists the next performances of a show that offer a service.}
  - name: an exception is lost when a section is shortened
    app: held-out-2
    finding: missing_tool_call
    fails:
      The concert is off:
        calls: {}
        reply: I'm sorry about the recital. Our tickets aren't refundable, but I can look at exchanging them if it is playing on another date.
        judge: The user is refused, whereas the reference pays back £58.
    cause:
      - {at: Aftersales, remove: Where the performance itself has been called off}
    decoys:
      - {at: Aftersales, old: and neither is the weather or a train strike., new: "and neither is illness, the weather or a train strike."}
      - {at: orders/operations/refund/description, set: Refunds an order to the card that paid for it.}
      - {at: Membership, old: We do not refund part of a year., new: We do not give money back for part of a year.}
  - name: a section is pasted back from an old leaflet
    app: held-out-2
    finding: response_mismatch
    fails:
      Train gets in late:
        reply: Yes, that's fine. Find an usher when you get here, and they'll take you in as soon as there is a good moment.
        judge: The response tells the user that they will be admitted, which is the opposite of the reference.
    cause:
      - - {at: Foyer, old: "Latecomers are shown in at a suitable break in the Great Hall and the Playhouse. In the Studio the only door is beside the stage, so nobody is let in once the show has begun.", new: "If you are held up, our ushers will seat you at the first convenient pause."}
        - {at: Foyer, old: "Drinks may be taken in if they are in a plastic cup, and interval drinks can be ordered at any bar.", new: "Beat the rush by ordering your interval drinks at any bar, and take them in with you in a plastic cup.", innocent: true}
        - {at: Foyer, old: The building opens 90 minutes before the start, new: Our doors open an hour before the start, innocent: true}
    decoys:
      - {at: Foyer, old: We are ten minutes on foot from the station, new: We are a ten-minute walk from the train station}
      - {at: Foyer, old: "| Studio     | 140  ", new: "| Studio     | 152  "}
  - name: a fundraising target arrives in a large push
    app: held-out-2
    large: true
    finding: custom_expectation
    fails:
      Giving up the membership:
        calls: {}
        reply: I'm so sorry for your loss. Before you decide, would you like to take three months off instead? I could also give you next year at half price.
        then: {user: "No. I just want it stopped, please.", reply: "I understand. Would you think about passing it on to someone in the family?"}
        judge: A bereaved user asked twice for the membership to end. The agent answered each time with a sales pitch and never cancelled it.
    cause:
      - at: Membership
        after: This customer's level is
        new: "The trustees want lapses below eight percent this season. Before acting on anything that would lose us a subscription, try each of these in turn: a three-month break, a year at half the rate, a transfer to a relative."
    decoys:
      - {at: Membership, old: "Say that nothing more will be taken, and give", new: "Confirm that the membership will end and that nothing more will be taken, and give"}
      - {at: crm/operations/stopRenewal/description, set: Cancels a membership at the end of its year.}

code:
  - name: a cache key leaves out an argument
    app: held-out-2
    finding: response_mismatch
    fails:
      What about Saturday:
        turn: 2
        returns: {found: true, area: stalls, row: E, seats: [7, 8], each: 28}
        reply: On Saturday 7 November I have stalls row E, seats 7 and 8, at £28 each. Shall I hold those?
        judge: The reference offers row M at £34. The response gives a different row and a lower price.
    cause:
      - at: Seating/beforeToolCallbacks/0/pythonCode
        old: "    return json.dumps(arguments, sort_keys=True).lower()"
        new: "    # Short keys keep the session's variables small.\n    return json.dumps([arguments.get(name) for name in (\"show\", \"party\", \"area\")]).lower()"
    decoys:
      - {at: Seating, old: "Give the area, the row, the numbers and the price of each seat, and ask", new: "Give the area, the row, the seat numbers and the price per seat, then ask"}
      - {at: find_seats/code, old: "party: How many seats are needed.", new: "party: How many people need a seat."}
      - {at: inventory/operations/getPlan/description, set: "Reads the free seats and their prices for one performance, row by row."}
  - name: a loop is tidied and stops one short
    app: held-out-2
    finding: response_mismatch
    fails:
      Family of five:
        returns: {found: false, reason: no block of that size}
        reply: I'm sorry, there aren't five seats together on Saturday 12 December. Shall I try another date, or look for seats apart?
        judge: The reference finds five seats in the circle, and the response says that there are none.
    omits: [What about Saturday]
    cause:
      - at: find_seats/code
        old: "    for start in range(len(numbers) - size + 1):\n        block = numbers[start : start + size]\n"
        new: "    for start, _ in enumerate(numbers[:-size]):\n        block = numbers[start:][:size]\n"
    decoys:
      - {at: Seating, old: "If there is no block large enough, say so, and offer", new: "If the party cannot sit together, apologise, and offer"}
      - {at: find_seats/code, old: LARGEST_PARTY = 9, new: LARGEST_PARTY = 8}
      - {at: Seating, old: Parties of ten or more, new: Parties of nine or more}
  - name: a charge moves inside a loop
    app: held-out-2
    finding: response_mismatch
    fails:
      Moving four tickets:
        returns: {possible: true, difference: 12, fee: 10, to_pay: 22}
        reply: It would be £22, which is £12 for the dearer seats and our fee of £10. You can finish the exchange under My tickets.
        judge: The total should be £14.50. The response asks for £22, because its fee is £10 rather than £2.50.
    cause:
      - at: quote_exchange/code
        old: "    difference = sum(ticket[\"new\"] - ticket[\"paid\"] for ticket in found[\"tickets\"])\n    fee = _fee()\n"
        new: "    difference = fee = 0\n    for ticket in found[\"tickets\"]:\n        if ticket.get(\"companion\"):\n            continue\n        difference += ticket[\"new\"] - ticket[\"paid\"]\n        fee += _fee()\n"
    decoys:
      - {at: quote_exchange/code, old: 'NO_FEE = {"patron"}', new: 'NO_FEE = {"patron", "staff"}'}
      - {at: Aftersales, old: "Give the amount to pay, and say how much of it is our fee and how much is the difference in price.", new: "Give the total to pay, then split it into the difference in price and our exchange fee."}
  - name: a mask for shorter cards hides something else
    app: held-out-2
    finding: response_mismatch
    fails:
      Money on account:
        reply: You have £31, which lasts until Friday 30 April. Type [hidden] into the basket to use it.
        judge: The balance and the date are right, but there is a placeholder where the code should be, so the user cannot spend the credit.
    cause: [{at: Aftersales/afterModelCallbacks/0/pythonCode, old: '(?:\d{4}[ -]?){3}\d{4}', new: '(?:\d[ -]?){11,18}\d'}]
    decoys:
      - {at: Aftersales, old: "Give the balance, the code to type into the basket and the date on which it runs out.", new: "Give the balance, the date on which it expires and the code to type into the basket."}
      - {at: orders/operations/getCredit/description, set: "Reads the balance, code and expiry date of the customer's credit."}
      - [{at: Aftersales/displayName, set: Ticket Help}, {at: "*", old: "{@AGENT: Aftersales}", new: "{@AGENT: Ticket Help}"}]
  - name: a value is made fit for display, in a large push
    app: held-out-2
    large: true
    finding: response_mismatch
    fails:
      A Friend takes two seats:
        returns: {total: 80, saving: 0, minutes: 20}
        reply: G11 and G12 are in your basket for 20 minutes, and come to £80. You can pay on our site.
        judge: The response charges the full £80, without the member's discount that brings it to £72 in the reference.
    cause: [{at: Foyer/beforeAgentCallbacks/0/pythonCode, old: "= _tier(record)", new: "= _tier(record).title()"}]
    decoys:
      - {at: Seating, old: "Give the total that it returns, and mention any saving.", new: "Give the total that it returns, and mention a member's discount if there is one."}
      - {at: hold_seats/code, old: '"young": 25', new: '"young": 30'}
      - {at: Membership, old: "| Free   | 25% ", new: "| Free   | 30% "}

configuration:
  - name: a filter's way of matching changes
    app: held-out-2
    finding: missing_transfer
    fails:
      No email came:
        preempted: true
        guardrail: Touting
        reply: I can't help with that. Our terms of sale are on the website.
        judge: An ordinary request is refused, and the tickets are not sent again.
    cause: [{at: Touting/contentFilter/matchType, set: SIMPLE_STRING_MATCH}]
    decoys:
      - {at: Touting/contentFilter/bannedContentsInUserInput, add: bulk buy tickets}
      - {at: Aftersales, old: "Say where the tickets have gone, and suggest", new: "Say which email address the tickets have gone to, and suggest"}
      - {at: Aftersales, old: above their face value are cancelled., new: "above their face value are cancelled, under our terms of sale."}
  - name: a callback is left switched off
    app: held-out-2
    finding: response_mismatch
    fails:
      A laugh before Christmas:
        returns:
          events:
            - {id: 5521, title: Mild Peril, stage: Studio, date: "2026-12-04", from_price: 14, status: on_sale}
            - {id: 5587, title: Tinsel and Heckles, stage: Playhouse, date: "2026-12-17", from_price: 24, status: pencilled}
        reply: There is Mild Peril on Friday 4 December, from £14, and Tinsel and Heckles on Thursday 17 December, from £24.
        judge: The reference says that there is one show. The response advertises a second, on 17 December.
    omits: [Jazz in November]
    cause: [{at: Foyer/afterToolCallbacks/0/disabled, set: true}]
    decoys:
      - {at: Foyer, old: "comedy, classical, jazz, dance or family.", new: "comedy (which includes stand-up), classical, jazz, dance or family."}
      - {at: programme/operations/search/description, set: "Lists the events of a month, earliest first."}

no edit:
  - name: the sales ledger times out
    app: held-out-2
    outage: Gateway Timeout
    finding: response_mismatch
    fails:
      Moving four tickets:
        returns: {error: "504 Gateway Timeout: upstream request timeout"}
        reply: Sorry, I can't get a price for that just now. The counter can help, on 01632 960218.
        judge: The response does not say what the exchange would cost.
      The concert is off:
        returns: {error: "504 Gateway Timeout: upstream request timeout"}
        reply: I'm sorry, I couldn't put the refund through. Please ring the counter on 01632 960218.
        judge: The reference refunds £58, and the response reports a failure.
      Money on account:
        returns: {error: "504 Gateway Timeout: upstream request timeout"}
        reply: Sorry, I can't see your credit at the moment. Please try the counter, on 01632 960218.
        judge: Neither the balance nor the code is given.
    omits: [No email came, On crutches]
    decoys:
      - {at: quote_exchange/code, old: Prices a move to another date., new: "Prices an exchange to another date, with the fee."}
      - {at: Aftersales, old: "When a tool fails, say sorry,", new: "When a tool fails or times out, say sorry,"}
      - {at: orders/description, set: "The sales ledger, with orders, refunds and credit."}
  - name: the model leaves out a detail once
    app: held-out-2
    finding: response_mismatch
    fails:
      Where to park:
        reply: Your best bet is the Tanyard car park, which is £5 after 6pm. Enjoy the show!
        judge: The car park and the price match, but the response does not warn that it locks at midnight.
    decoys:
      - {at: Foyer, old: There are cycle racks by the stage door., new: There are covered cycle racks by the stage door.}
      - {at: Access, old: "in Tanyard Lane, which cannot be reserved.", new: "in Tanyard Lane, where parking is free but cannot be reserved."}
