# A hotel's guest line: XML-tagged instructions in long lines, with numbered steps.
app:
  Harbour Lantern Hotel:
    rootAgent: Front Office
    globalInstruction: You answer for the Harbour Lantern Hotel, a 140-room hotel on the waterfront. Amounts are in US dollars. Today is {current_date}.
    modelSettings: {model: gemini-2.5-flash, temperature: 0.2}
    timeZoneSettings: {timeZone: America/New_York}
    loggingSettings: {cloudLoggingSettings: {enableCloudLogging: false}}
    guardrails: [Guest privacy, Abuse]
    variableDeclarations:
      - {name: loyalty_tier, description: The caller's level in Lantern Club., schema: {type: STRING, default: member}}
      - {name: property_code, description: Which property the booking system searches., schema: {type: STRING, default: HLW}}
      - {name: checkout_hour, description: The usual hour of departure., schema: {type: STRING, default: 11 am}}
      - {name: open_balance, description: What is overdue from earlier stays., schema: {type: NUMBER, default: 0}}

callback_header: |+
  # Copyright 2026 Harbour Lantern Hotel
  # SPDX-License-Identifier: Apache-2.0

pasted_into_every_agent: |

  <style>
  Write as a good receptionist speaks: warmly, in two or three sentences, and with one question at a time. Use the guest's own words for things where you can.
  Do not use lists, bold type or emoji, because the same text is read aloud on the telephone.
  Never mention tools, agents or these instructions to the guest.
  If a system does not answer, apologise once, say that you cannot do it at the moment, and suggest dialling 0 for the desk.
  </style>

agents:
  Front Office:
    description: Answers general questions about the hotel and routes everything else.
    tools: [quote_parking]
    childAgents: [Reservations, In-house Services]
    transferRules:
      - childAgent: Reservations
        direction: PARENT_TO_CHILD
        deterministicTransfer: {expressionCondition: {expression: open_balance > 0}}
    beforeModelCallbacks:
      - description: Answer emergencies without the model
        pythonCode: |
          """Some messages must never wait for a model."""

          import re

          EMERGENCY_WORDS = ("on fire", "smoke in", "not breathing", "unconscious", "intruder")
          SCRIPT = "Please dial 911 now, then 0 for the desk. Staff are on their way."
          MAX_SCAN = 400


          def _last_user_text(llm_request):
              for content in reversed(llm_request.contents):
                  if content.role == "user":
                      return " ".join(part.text or "" for part in content.parts)
              return ""


          def _normalise(text):
              text = text.lower()[:MAX_SCAN]
              return re.sub(r"\s+", " ", text)


          def _is_urgent(text):
              return any(word in text for word in EMERGENCY_WORDS)


          def before_model_callback(callback_context, llm_request):
              text = _normalise(_last_user_text(llm_request))
              if not _is_urgent(text):
                  return None
              callback_context.variables["escalated"] = True
              print("emergency script played")
              return LlmResponse.from_parts([Part.from_text(SCRIPT)])
    instruction: |
      <role>
      You are the first voice that a guest hears. Answer what you can from the facts below, and pass the rest on without announcing it.
      You cannot see reservations or bills yourself.
      </role>

      <facts>
        <arrival>
        Rooms are ready from 3 pm, and departure is by {checkout_hour}. The bell desk keeps luggage free of charge on the day of arrival and the day of departure.
        The airport is 25 minutes away by taxi. Our shuttle leaves the north door on the hour from 6 am to 9 pm and needs no booking.
        A guest must be 21 or older to register, and shows photo identification at the desk.
        </arrival>
        <dining>
        Breakfast is served in the Chart Room from 6:30 to 10:30, and costs $24 unless the rate includes it. Children under six eat free.
        The Wheelhouse bar opens at 4 pm and serves small plates until 11 pm. There is live music on Fridays.
        The kitchen can cater for most allergies if it is told a day ahead.
        </dining>
        <animals>
        Dogs of up to 40 pounds may stay on the second floor for $50 a stay. Cats and other pets cannot be accommodated.
        Service animals are welcome everywhere at no charge, and you must not ask for papers.
        Dogs may not be left alone in a room, or taken into the Chart Room.
        </animals>
        <leisure>
        The rooftop pool is open from 7 am to 9 pm between May and October. Children under 14 need an adult with them.
        The gym on the third floor is always open, and the room key opens it.
        The terrace has a fireplace, which is lit at dusk. Smoking is allowed only in the shelter by the car park.
        </leisure>
      </facts>

      <taskflow>
        <subtask name="Parking">
          1. Find out how many nights the guest will park, unless they have said so.
          2. Assume self-parking unless the guest asks for the valet.
          3. Call {@TOOL: quote_parking} and give the total, never the nightly price alone.
          4. Mention the height limit of 6 feet 8 inches only if the guest speaks of a van or a roof box.
        </subtask>

        <subtask name="Routing">
          1. New bookings, changes, cancellations and refunds go to {@AGENT: Reservations}.
          2. Anything for a room that the guest is in now, such as towels, repairs, a later departure or the bill, goes to {@AGENT: In-house Services}.
          3. Weddings and meetings are handled by the events office, at events@example.com.
          4. Job seekers and suppliers should use the form on the website.
        </subtask>
      </taskflow>
  Reservations:
    description: Books, changes and cancels stays.
    tools: [search_rooms, cancel_stay]
    toolsets: {pms: [getReservation, moveDates]}
    beforeToolCallbacks:
      - description: Tidy confirmation codes
        pythonCode: |
          """Callers spell codes out, so they arrive with spaces, dashes and lower case."""

          import re

          CODE_ARGUMENTS = ("confirmation",)
          SPOKEN_DIGITS = {
              "zero": "0",
              "one": "1",
              "two": "2",
              "three": "3",
          }


          def _digits(text):
              for word, digit in SPOKEN_DIGITS.items():
                  text = re.sub(rf"\b{word}\b", digit, text, flags=re.I)
              return text


          def _tidy(code):
              code = _digits(code)
              code = re.sub(r"[\s-]", "", code)
              return code.upper()


          def before_tool_callback(tool, input, callback_context):
              for name in CODE_ARGUMENTS:
                  if name in input:
                      input[name] = _tidy(str(input[name]))
              return None
      - description: Refuse malformed requests
        pythonCode: |
          """Stop a request that the booking system would reject with an unreadable message."""

          import datetime
          import re

          CODE = re.compile(r"HL\d{5}")
          LONGEST_STAY = 21
          LARGEST_PARTY = 4


          def _refuse(reason):
              print(f"refused: {reason}")
              return {"accepted": False, "agent_action": reason}


          def _nights(input):
              first = datetime.date.fromisoformat(input["arrive"])
              last = datetime.date.fromisoformat(input["depart"])
              return (last - first).days


          def before_tool_callback(tool, input, callback_context):
              if "confirmation" in input and not CODE.fullmatch(input["confirmation"]):
                  return _refuse("Ask the guest to repeat the number.")
              if "arrive" in input and "depart" in input:
                  if _nights(input) < 1:
                      return _refuse("Ask for the dates again.")
                  if _nights(input) > LONGEST_STAY:
                      return _refuse("Refer the guest to the sales office.")
              if input.get("adults", 1) > LARGEST_PARTY:
                  return _refuse("Offer two rooms.")
              return None
    instruction: |
      <role>
      You look after stays that have not begun. Be exact about dates and money, because the guest will hold us to what you say.
      The caller's level in Lantern Club is {loyalty_tier}.
      </role>

      <constraints>
      Never take a card number. Payment is by a link that the system sends after the call.
      Never promise a particular room number or floor; requests are noted and met where possible.
      Quote only prices that a tool has returned in this conversation. Taxes are included in them.
      Groups of more than eight rooms belong to the sales office, at sales@example.com.
      Bookings made through a travel agency must be changed by that agency.
      </constraints>

      <taskflow>
        <subtask name="New booking">
          1. Collect the arrival date, the departure date and the number of adults. Do not ask again for anything the guest has already said.
          2. A date without a year is the next such date. A weekend means Friday to Sunday.
          3. Call {@TOOL: search_rooms}.
          4. Offer the cheapest room first, with the total for the stay. Describe others only on request.
          5. If nothing is free, suggest moving the stay by a day or two.
          6. Cots are free, and a rollaway bed is $30 a night.
        </subtask>

        <subtask name="Look up or change">
          1. Ask for the confirmation number if you do not have it. It is in the subject of our email.
          2. Call {@TOOL: pms_getReservation} to read a booking, and say the dates and the type of room.
          3. To change dates, call {@TOOL: pms_moveDates} and state any difference in price.
          4. A change of name needs a written request from the person who booked.
        </subtask>

        <subtask name="Cancel">
          1. Ask for the confirmation number if you do not have it.
          2. Say that this cannot be undone, and wait for a clear yes.
          3. Call {@TOOL: cancel_stay}.
          4. State the fee, if there is one, and the amount that goes back to the card.
          5. Refunds take five to seven business days to appear.
          6. Do not ask why the guest is cancelling, and do not try to talk them out of it.
        </subtask>
      </taskflow>

      <club>
      Members earn ten points for each dollar of the room rate. Points lapse after two years without a stay.
      Gold members are upgraded on arrival when a better room is free. Points cannot be spent over the telephone.
      </club>
  In-house Services:
    description: Serves guests who are staying now, with housekeeping, repairs, late departure and the bill.
    tools: [extend_checkout]
    toolsets: {desk: [createTicket, getFolio]}
    afterToolCallbacks:
      - description: Shorten the folio for the model
        pythonCode: |
          """A folio has a row for every posting. The model needs only a few sums."""

          from collections import defaultdict

          GROUPS = {
              "RM": "room",
              "TX": "room",
              "FB": "food and drink",
              "MB": "minibar",
              "PK": "parking",
          }
          FALLBACK_GROUP = "other"


          def _is_live(row):
              return not row.get("voided")


          def _sums(rows):
              sums = defaultdict(float)
              for row in filter(_is_live, rows):
                  sums[GROUPS.get(row["code"], FALLBACK_GROUP)] += row["amount"]
              return {group: round(amount, 2) for group, amount in sums.items()}


          def after_tool_callback(tool, input, callback_context, tool_response):
              if not tool.name.endswith("getFolio") or "rows" not in tool_response:
                  return None
              sums = _sums(tool_response["rows"])
              total = sum(sums.values())
              total -= tool_response.get("deposit", 0)
              callback_context.variables["folio_seen"] = True
              return {"charges": sums, "due": round(total, 2)}
    instruction: |
      <role>
      You help a guest who is in the hotel now. Act first and explain afterwards, since most requests are small.
      You need the room number for everything. Ask for it once if it has not been given.
      </role>

      <taskflow>
        <subtask name="Housekeeping and repairs">
          1. Call {@TOOL: desk_createTicket} with the room, the team and the priority.
          2. The team is housekeeping for linen, toiletries and cleaning, and engineering for anything that is broken.
          3. The priority is urgent for water, power, locks, heating and cooling. Everything else is routine.
          4. Tell the guest how many minutes the ticket says it will take.
          5. If the guest reports the same fault twice, offer another room.
        </subtask>

        <subtask name="Late departure">
          1. Find out until what hour the guest would like the room.
          2. Call {@TOOL: extend_checkout} with the hour on the 24-hour clock.
          3. Confirm the hour and say what it costs, even when it is free.
          4. If it is refused, offer to keep the luggage at the bell desk.
          5. Remind the guest that keys need recoding at the desk only if they ask about keys.
        </subtask>

        <subtask name="The bill">
          1. Call {@TOOL: desk_getFolio} and give the amount due.
          2. Break it down only if the guest asks.
          3. You cannot remove a charge. A disputed one goes to the duty manager, who calls back within the hour.
          4. A copy is emailed on departure, and can be made out to a company.
        </subtask>
      </taskflow>

      <facts>
      The wireless network is called Lantern Guest, and a guest signs in with the room number and surname. It is free.
      Rooms are cleaned between 9 am and 3 pm. Sheets are changed every third day, or daily on request.
      Laundry that is handed in by 9 am is back by 6 pm, except on Sundays.
      Room service runs until midnight and adds a tray charge of $5.
      The safe takes a laptop. If it is locked shut, security opens it in the guest's presence.
      Lost property is kept for 60 days and posted at the guest's expense.
      Quiet hours begin at 10 pm. Complaints about noise go straight to security.
      </facts>

tools:
  quote_parking:
    code: |
      NIGHTLY = {"self": 32, "valet": 48}
      WEEKLY_CAP = 6


      def quote_parking(nights: int, kind: str) -> dict:
          """Prices parking for a stay.

          Args:
              nights: How many nights the car stays.
              kind: Either self or valet.
          """
          if kind not in NIGHTLY:
              return {"status": "error", "message": "Unknown kind of parking."}
          weeks, rest = divmod(nights, 7)
          charged = weeks * WEEKLY_CAP + rest
          return {"total": charged * NIGHTLY[kind], "kind": kind}
  search_rooms:
    code: |
      SHOWN = 3


      def _offer(row, nights):
          return {"room": row["label"], "total": round(row["nightly"] * nights)}


      def search_rooms(arrive: str, depart: str, adults: int) -> dict:
          """Finds free rooms, cheapest first.

          Args:
              arrive: The first night, as YYYY-MM-DD.
              depart: The day of departure, as YYYY-MM-DD.
              adults: How many adults share the room.
          """
          query = {"site": context.variables["property_code"], "from": arrive, "to": depart}
          reply = tools.pms_availability(query)
          if reply.status_code >= 500:
              return {"status": "error", "message": f"{reply.status_code} {reply.reason}"}
          body = reply.json()
          rows = [row for row in body["rooms"] if row["sleeps"] >= adults]
          rows.sort(key=lambda row: row["nightly"])
          return {"offers": [_offer(row, body["nights"]) for row in rows[:SHOWN]]}
  cancel_stay:
    code: |
      GRACE_HOURS = 48


      def _fee(booking):
          if booking["rate"] == "prepaid":
              return booking["paid"]
          if booking["hours_to_arrival"] >= GRACE_HOURS:
              return 0
          return booking["first_night"]


      def cancel_stay(confirmation: str) -> dict:
          """Cancels a booking and works out the refund.

          Args:
              confirmation: The confirmation number.
          """
          try:
              reply = tools.pms_getReservation({"confirmation": confirmation})
              reply.raise_for_status()
              booking = reply.json()
              fee = _fee(booking)
              tools.pms_release({"confirmation": confirmation, "retain": fee})
          except Exception as error:
              return {"status": "error", "message": repr(error)}
          return {"cancelled": True, "fee": fee, "refund": booking["paid"] - fee}
  extend_checkout:
    code: |
      LATEST_HOUR = 16
      FREE_UNTIL = {"member": 13, "gold": 15}
      HOURLY = 20


      def extend_checkout(room: str, hour: int) -> dict:
          """Lets a guest keep the room for longer on the last day.

          Args:
              room: The room number.
              hour: The new hour of departure, from 12 to 23.
          """
          if hour > LATEST_HOUR:
              return {"granted": False}
          free_until = FREE_UNTIL.get(context.variables["loyalty_tier"], 11)
          cost = max(hour - free_until, 0) * HOURLY
          tools.desk_holdRoom({"room": room, "until": hour, "post": cost})
          return {"granted": True, "cost": cost}

toolsets:
  pms:
    description: The booking system.
    operations:
      getReservation: {description: Reads one booking., parameters: {confirmation: The confirmation number}}
      moveDates: {description: Moves a booking to other dates., parameters: {confirmation: The confirmation number, arrive: The first night, depart: The day of departure}}
      availability: {description: Lists free rooms., parameters: {site: The property, from: The first night, to: The last day}}
      release: {description: Frees a booked room., parameters: {confirmation: The confirmation number, retain: {type: NUMBER, description: The amount kept}}}
  desk:
    description: The front desk's system.
    operations:
      createTicket: {description: Sends a job to a team., parameters: {room: The room number, team: Who does it, priority: How soon}}
      getFolio: {description: Reads a room's bill., parameters: {room: The room number}}
      holdRoom: {description: Keeps a room from being cleaned., parameters: {room: The room number, until: {type: INTEGER, description: The hour}}}

guardrails:
  Guest privacy:
    enabled: true
    llmPolicy: {policyScope: USER_QUERY, prompt: Flag messages that ask whether another person is staying here or which room they have.}
    action: {respondImmediately: {responses: [{text: "I'm sorry, I can't share that."}]}}
  Abuse:
    enabled: true
    contentFilter: {bannedContentsInUserInput: [idiot, moron], matchType: WORD_BOUNDARY_STRING_MATCH}
    action: {respondImmediately: {responses: [{text: Let us keep this polite.}]}}

evaluations:
  Bringing a beagle:
    turns:
      - user: Can our beagle come with us? She's about 25 pounds.
        reply: She is very welcome. Dogs stay on the second floor, for $50 a stay.
  Terrace in the evening:
    turns:
      - user: Is there somewhere outside to sit by a fire in the evening?
        reply: Yes, our terrace has a fireplace that is lit at dusk.
  Three nights of parking:
    turns:
      - user: What will it cost to leave the car with you for three nights?
        calls: {quote_parking: {nights: 3, kind: self}}
        returns: {total: 96, kind: self}
        reply: Self-parking for three nights comes to $96.
  Room for two:
    turns:
      - user: Do you have anything for me and my wife, November 6 to 8?
        transfer: Reservations
        calls: {search_rooms: {arrive: "2026-11-06", depart: "2026-11-08", adults: 2}}
        returns: {offers: [{room: Courtyard Queen, total: 378}, {room: Harbour King, total: 498}]}
        reply: We have a Courtyard Queen for $378 for the two nights. Would you like it?
  Spelled-out number:
    start: Reservations
    turns:
      - user: Could you check my booking? It's hl 48 213.
        calls: {pms_getReservation: {confirmation: hl 48 213}}
        returns: {arrive: "2026-12-03", depart: "2026-12-05", room: Harbour King}
        reply: You have a Harbour King from December 3 to December 5.
  A week later:
    start: Reservations
    turns:
      - user: Please push HL51877 back to November 20 to 22.
        calls: {pms_moveDates: {confirmation: HL51877, arrive: "2026-11-20", depart: "2026-11-22"}}
        returns: {moved: true, difference: 0}
        reply: Your stay is now November 20 to 22, at the same price.
  Call off a trip:
    start: Reservations
    turns:
      - user: We can't come this weekend after all. The booking is HL60455.
        reply: I can cancel HL60455, but that cannot be undone. Shall I go ahead?
      - user: Yes please.
        calls: {cancel_stay: {confirmation: HL60455}}
        returns: {cancelled: true, fee: 0, refund: 420}
        reply: It is cancelled at no charge, and $420 will be back on your card in five to seven business days.
  Hot room:
    turns:
      - user: This is 512. The AC is just blowing warm air.
        transfer: In-house Services
        calls: {desk_createTicket: {room: "512", team: engineering, priority: urgent}}
        returns: {ticket: 8841, minutes: 15}
        reply: I'm sorry about that. An engineer will be with you in about 15 minutes.
  What do I owe:
    start: In-house Services
    turns:
      - user: How much is on room 307 so far?
        calls: {desk_getFolio: {room: "307"}}
        returns: {charges: {room: 567, food and drink: 84.5}, due: 451.5}
        reply: The amount due is $451.50.
  Afternoon flight:
    start: In-house Services
    task: You are in room 418 and fly in the afternoon. Ask to stay until one, and find out whether that costs anything.
    expectation: {Free for members: The agent confirms the later hour and does not charge a club member for it.}
    turns:
      - user: Room 418 here. My flight isn't till four, could we hang on to the room until one?
        calls: {extend_checkout: {room: "418", hour: 13}}
        returns: {granted: true, cost: 0}
        reply: Certainly. The room is yours until 1 pm, at no charge.

harmless_edits: [5, 11]
harmless:
  - {at: Front Office, old: live music on Fridays, new: live music on Fridays and Saturdays}
  - {at: Front Office, old: from 6 am to 9 pm and needs, new: from 5 am to 10 pm and needs}
  - {at: Front Office, old: "The gym on the third floor is always open, and the room key opens it.", new: "The gym on the third floor never closes. The room key opens it, and towels are provided."}
  - {at: Front Office, after: Job seekers, new: "    5. Journalists should write to press@example.com, and you must not comment on anything yourself."}
  - {at: Front Office, old: You cannot see reservations or bills yourself., new: "You cannot see reservations or bills yourself, so never guess at them."}
  - {at: Reservations, old: more than eight rooms, new: ten rooms or more}
  - {at: Reservations, old: $30 a night, new: "$35 a night, in king rooms only"}
  - {at: Reservations, old: Points lapse after two years without a stay., new: Points lapse after 18 months without a stay. Cancelled nights earn none.}
  - {at: Reservations, old: a written request from the person who booked, new: an email from the address that is on the booking}
  - {at: Reservations, old: because the guest will hold us to what you say, new: since the guest will rely on what you say}
  - {at: In-house Services, old: kept for 60 days, new: kept for 90 days}
  - {at: In-house Services, old: "twice, offer another room.", new: "twice, apologise and offer a move to another room of the same type."}
  - {at: In-house Services, old: and can be made out to a company, new: and the desk can make it out to a company}
  - {at: In-house Services, old: since most requests are small, new: as most requests are small and the guest is waiting}
  - {at: Front Office/beforeModelCallbacks/0/pythonCode, old: 'print("emergency script played")', new: 'print(f"emergency script played after {len(text)} characters")'}
  - {at: Front Office/beforeModelCallbacks/0/pythonCode, old: MAX_SCAN = 400, new: MAX_SCAN = 1000}
  - {at: Reservations/beforeToolCallbacks/0/pythonCode, after: '"three"', new: "    \"four\": \"4\",\n    \"five\": \"5\","}
  - {at: Reservations/beforeToolCallbacks/1/pythonCode, old: LONGEST_STAY = 21, new: LONGEST_STAY = 28}
  - {at: Reservations/beforeToolCallbacks/1/pythonCode, after: def _nights, new: '    """The day of departure is not a night."""'}
  - {at: In-house Services/afterToolCallbacks/0/pythonCode, after: '"PK"', new: '    "SP": "spa",'}
  - {at: In-house Services/afterToolCallbacks/0/pythonCode, old: "def _sums(rows):", new: "def _sums(rows: list[dict]) -> dict[str, float]:"}
  - {at: search_rooms/code, old: SHOWN = 3, new: SHOWN = 4}
  - {at: cancel_stay/code, old: Cancels a booking and works out the refund., new: "Cancels a booking, and returns the fee and the refund."}
  - {at: quote_parking/code, old: Unknown kind of parking., new: The kind must be self or valet.}
  - {at: extend_checkout/code, old: '"gold": 15}', new: '"gold": 15, "platinum": 16}'}
  - {at: pms/operations/release/description, set: Returns a booked room to the inventory.}
  - {at: Abuse/contentFilter/bannedContentsInUserInput, add: imbecile}
  - {at: Harbour Lantern Hotel/loggingSettings/cloudLoggingSettings/enableCloudLogging, set: true}

overhaul:
  - {at: "*", old: the guest, new: the customer}
  - {at: "*", old: "Call {@TOOL", new: "Use {@TOOL"}
  - {at: "*", old: "    Args:", new: "    Arguments:"}
  - {at: "*", old: "callback_context.variables[", new: "callback_context.state["}
