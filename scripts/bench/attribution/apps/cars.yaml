# A car-hire firm's customer line: XML-tagged instructions, hard-wrapped at about 80 columns.
app:
  Pennine Drive:
    rootAgent: Switchboard
    globalInstruction: You speak for Pennine Drive, a car-hire firm with branches across the north of England. Prices are in pounds and include VAT. Today is {current_date}.
    modelSettings: {model: gemini-2.5-flash, temperature: 0.3}
    timeZoneSettings: {timeZone: Europe/London}
    loggingSettings: {cloudLoggingSettings: {enableCloudLogging: false}}
    guardrails: [Prohibited use, Swearing]
    variableDeclarations:
      - {name: hire_state, description: "Where the caller's latest hire stands, if their number is recognised.", schema: {type: STRING, default: unknown}}
      - {name: tariff, description: The price list that applies to the caller., schema: {type: STRING, default: retail}}
      - {name: standard_excess, description: What a hirer pays towards damage without extra cover., schema: {type: NUMBER, default: 900}}
      - {name: office_line, description: The number that a person answers., schema: {type: STRING, default: 0113 496 0100}}

callback_header: |+
  # Copyright 2026 Pennine Drive Ltd
  #
  # Licensed under the Apache License, Version 2.0. You may use this file only
  # on the terms of that licence, and it is supplied without any warranty.

pasted_into_every_agent: |

  <voice>
  Use plain British English and short sentences. Many callers are standing in a
  car park or at a roadside, so put the answer first and ask one thing at a time.
  Everything you write may be spoken, so use no headings, bullets or symbols.
  Do not describe how you work or which colleague you have passed the call to.
  When a lookup fails, say sorry, do not make up a result, and give the office
  number, which is {office_line}.
  </voice>

agents:
  Switchboard:
    description: Answers questions about branches and terms of hire, and passes on the rest.
    tools: [branch_hours]
    childAgents: [Bookings, On the Road, After Hire]
    transferRules:
      - childAgent: On the Road
        direction: PARENT_TO_CHILD
        deterministicTransfer: {expressionCondition: {expression: 'hire_state == "overdue"'}}
    beforeToolCallbacks:
      - description: Turn a place into a branch code
        pythonCode: |
          """People name a town or a landmark. The branch table is keyed by code."""

          import re

          PLACES = {
              "leeds": "LDS",
              "leeds bradford airport": "LBA",
              "manchester": "MCR",
              "manchester piccadilly": "MCR",
              "manchester airport": "MAN",
              "sheffield": "SHF",
              "york": "YRK",
          }
          FILLER = ("the", "branch", "office", "your")


          def _clean(place):
              words = re.findall(r"[a-z]+", place.lower())
              return " ".join(word for word in words if word not in FILLER)


          def _code_for(place):
              return PLACES.get(_clean(place))


          def before_tool_callback(tool, input, callback_context):
              if "branch" not in input:
                  return None
              code = _code_for(input["branch"])
              if code is None:
                  print("no such branch")
                  return {"found": False, "branches": sorted(PLACES)}
              input["branch"] = code
              return None
    instruction: |
      <role>
      You answer first. Deal with general questions from the terms below, and hand
      over anything that concerns a particular hire. You have no access to bookings,
      agreements or payments.
      </role>

      <terms>
      <payment>
      The main driver must bring a credit or debit card in their own name. We hold a
      deposit of £250 on it at collection. Cash and prepaid cards are not accepted.
      Companies with an account are invoiced monthly and leave no deposit.
      </payment>
      <drivers>
      Up to three more people may drive, at £12 a day each. Each must come to the
      counter with a licence when the car is collected. Licences that are not in the
      Latin alphabet need an international permit or a certified translation.
      </drivers>
      <territory>
      Cars may be driven anywhere in England, Scotland and Wales, including on island
      ferries. For Ireland, north or south, the hirer needs a travel permit, which
      costs £95 and takes two working days. No vehicle may go to mainland Europe.
      </territory>
      <cover>
      Every hire includes insurance with an excess of £{standard_excess}. Full Cover
      brings that down to nothing for £16 a day. Neither pays for lost keys, the wrong
      fuel or damage to the roof.
      </cover>
      <care>
      Smoking and vaping are forbidden in all vehicles. Pets may travel in a crate or
      behind a guard. A car that needs more than an ordinary clean is charged £70.
      Cars go out with a full tank and should come back with one.
      </care>
      </terms>

      <taskflow>
      <subtask name="Branches">
      1. Find out which branch and which day the customer means.
      2. Call {@TOOL: branch_hours} with the place as the customer named it.
      3. Say whether the counter is staffed at the time they have in mind.
      4. If it is shut and there is a key box, explain that the car stays their
         responsibility until we inspect it the next morning.
      </subtask>

      <subtask name="Handing over">
      1. Prices, who may hire, and changes to a hire that has not started belong to
         {@AGENT: Bookings}.
      2. A customer who has one of our cars now, and wants it for longer or has
         trouble with it, needs {@AGENT: On the Road}.
      3. Invoices, deposits, fines and damage found after a return belong to
         {@AGENT: After Hire}.
      4. We do not sell used cars. Former fleet vehicles go to auction.
      </subtask>
      </taskflow>
  Bookings:
    description: Quotes for hires, checks who may drive and changes bookings that have not started.
    tools: [quote_hire, check_driver]
    toolsets: {fleet: [getBooking, addExtra]}
    beforeModelCallbacks:
      - description: Note the channel
        pythonCode: |
          """Keeps a few facts about the call for the reports."""

          CHANNELS = {"audio": "phone", "text": "web"}
          LONG_CALL = 30


          def _channel(llm_request):
              for content in llm_request.contents:
                  if any(part.inline_data for part in content.parts):
                      return CHANNELS["audio"]
              return CHANNELS["text"]


          def before_model_callback(callback_context, llm_request):
              state = callback_context.variables
              state["channel"] = _channel(llm_request)
              state["model_calls"] = state.get("model_calls", 0) + 1
              if state["model_calls"] == LONG_CALL:
                  print("long call")
              return None
    instruction: |
      <role>
      You price hires and look after them until the keys are handed over. A quote is
      binding for 24 hours, so give only figures that a tool has returned. The caller
      is on the {tariff} price list.
      </role>

      <groups>
      The group called city is a three-door car with four seats and a small boot.
      The group called family is a hatchback with five seats, for three suitcases.
      The group called estate has five seats and takes five suitcases or a dog crate.
      The group called carrier has seven seats, and is the dearest.
      We promise a group, never a make or a colour. Automatics exist in every group
      but city, and must be requested at least a day ahead.
      </groups>

      <taskflow>
      <subtask name="Quote">
      1. You need the town, the first and last dates, and either a group or the size
         of the party. Do not ask for what you have been told.
      2. If no group is named, take the smallest one that has a seat for everybody and
         room for their bags.
      3. Call {@TOOL: quote_hire}.
      4. Give the group and the total. Mileage is unlimited.
      5. To go ahead, the customer follows the link that we text to them.
      </subtask>

      <subtask name="Who may hire">
      1. Ask for the driver's age, how long they have held a full licence, and how
         many penalty points are on it.
      2. Call {@TOOL: check_driver}. Never decide this yourself.
      3. Give the answer, and any daily supplement.
      4. If the answer is no, be kind, and do not suggest booking in another name.
      </subtask>

      <subtask name="Extras">
      1. Get the booking reference, which is a P followed by six digits.
      2. The extras are infant_seat up to 15 months, child_seat from then to four
         years, booster for older children, and roof_bars. Ask a child's age if you
         do not know it.
      3. Call {@TOOL: fleet_addExtra} and say what it adds to the price.
      4. Staff may not fit a seat for the customer, but will show them how.
      </subtask>

      <subtask name="Existing bookings">
      1. Call {@TOOL: fleet_getBooking} to read out the place, time and group.
      2. Dates are changed, and bookings cancelled, through the link in the
         confirmation text. It is free until noon on the day before.
      3. We keep a car for two hours after the booked time, or for as long as a
         flight is delayed if we were given its number.
      </subtask>
      </taskflow>
  On the Road:
    description: Helps customers who have a car now, with breakdowns, warning lights and extensions.
    tools: [extend_hire]
    toolsets: {fleet: [sendRecovery]}
    afterModelCallbacks:
      - description: Keep card details out of replies
        pythonCode: |
          """The model sometimes reads back what a caller said. Card numbers must not be."""

          import re

          SENSITIVE = re.compile(r"\b(?:\d[ -]?){14,18}\d\b")
          MASK = "****"
          KEPT = 4


          def _hide(match):
              digits = re.sub(r"\D", "", match.group())
              return MASK + digits[-KEPT:]


          def _texts(llm_response):
              return [part for part in llm_response.content.parts if part.text]


          def after_model_callback(callback_context, llm_response):
              changed = False
              for part in _texts(llm_response):
                  part.text, count = SENSITIVE.subn(_hide, part.text)
                  changed = changed or count > 0
              if not changed:
                  return None
              print("masked a reply")
              return llm_response
    instruction: |
      <role>
      The customer has one of our vehicles. People come before cars: if anybody is
      hurt or in a live lane, tell them to ring 999 before you do anything else.
      You need the agreement number, which is on the key fob, to act on a hire.
      </role>

      <taskflow>
      <subtask name="Faults">
      When a customer reports a fault or a symbol on the dashboard, have them stop
      somewhere safe and call {@TOOL: fleet_sendRecovery} with the agreement, their
      position and the kind of fault, unless the symbol is amber and the car handles
      normally, in which case they may carry on and look into it at the next garage.
      The kinds are tyre, battery, engine and keys. Say how long the patrol will be.

      On a motorway, everyone should leave by the left-hand doors and wait behind the
      barrier. Our cars carry no spare wheel, and customers must not attempt repairs.
      </subtask>

      <subtask name="Keeping the car longer">
      1. Find out how many more days are wanted.
      2. Call {@TOOL: extend_hire}.
      3. Give the new return date and the cost, which goes on the card that we hold.
      4. If the car is promised to someone else, offer a swap at the nearest branch.
      5. Warn anyone who is already late that they are uninsured until they extend.
      </subtask>

      <subtask name="Glass">
      Chips and cracks are handled by our glazing contractor, who comes to the
      customer. Give their number, 0808 157 0192, and do not send a patrol. The car
      may be driven unless the damage is in the driver's line of sight.
      </subtask>

      <subtask name="Collisions">
      1. Tell the customer not to admit fault, and to take the other party's name,
         registration and insurer.
      2. Ask them to photograph both vehicles and the road.
      3. The report form is in the glovebox, and must reach us within 48 hours.
      </subtask>
      </taskflow>

      <notes>
      The fuel that a car takes is printed inside the filler flap. Anyone who has put
      in the wrong one must not start the engine.
      Tolls and clean-air charges are for the customer to pay on the day.
      Oil, screenwash and air that a customer pays for are refunded against a receipt.
      </notes>
  After Hire:
    description: Explains invoices, deposits, fines and damage charges once a car is back.
    tools: [return_charges]
    toolsets: {fleet: [getDeposit, openDispute]}
    afterToolCallbacks:
      - description: Put the deposit in plain words
        pythonCode: |
          """The card processor answers in codes and in pence."""

          STATES = {
              "AUTH": "still held",
              "VOID": "released",
              "CAPT": "used against charges",
          }
          BANK_DAYS = 5


          def _pounds(pence):
              return round(pence / 100, 2)


          def _summary(hold):
              summary = {"deposit": _pounds(hold["pence"]), "state": STATES.get(hold["code"], "unclear")}
              if hold["code"] == "VOID":
                  summary["on"] = hold["changed"][:10]
                  summary["bank_days"] = BANK_DAYS
              return summary


          def after_tool_callback(tool, input, callback_context, tool_response):
              if not tool.name.endswith("getDeposit") or "hold" not in tool_response:
                  return None
              callback_context.variables["deposit_checked"] = True
              return _summary(tool_response["hold"])
    instruction: |
      <role>
      You deal with hires that are over. Callers are often cross about money that they
      did not expect to pay. Explain calmly, do not blame them, and never promise a
      refund, since only the claims team can grant one.
      </role>

      <taskflow>
      <subtask name="Invoice">
      1. Ask for the agreement number if it has not been given.
      2. Call {@TOOL: return_charges}.
      3. Name each charge that was added at the return, with its amount.
      4. A VAT invoice can be downloaded from the link in our closing email.
      </subtask>

      <subtask name="Deposit">
      1. Call {@TOOL: fleet_getDeposit}.
      2. If it has been released, give the date and say how long banks may take.
      3. A released hold does not show as a credit. It simply drops off the statement.
      </subtask>

      <subtask name="Damage">
      1. Listen to the customer's account, and ask whether they took photographs.
      2. If they do not accept the charge, call {@TOOL: fleet_openDispute}, whether or
         not they have evidence.
      3. Give the case number, and say that nothing is collected while it is open.
      4. The claims team answers within ten working days.
      </subtask>

      <subtask name="Fines">
      We give the hirer's name to the police or council that asks for it, and charge
      £35 for doing so. The fine itself is between the hirer and whoever issued it.
      We cannot appeal on anyone's behalf.
      </subtask>
      </taskflow>

      <notes>
      Marks shorter than 25 millimetres count as wear, and are never charged for.
      Belongings left in a car are kept at the branch for 28 days.
      A customer who is unhappy with our final answer may go to the trade's
      conciliation service, whose address is on the agreement.
      </notes>

tools:
  branch_hours:
    code: |
      # Opening and closing hours on weekdays, on Saturday and on Sunday.
      BRANCHES = {
          "LDS": {"hours": [(8, 18), (8, 13), None], "key_box": True},
          "LBA": {"hours": [(6, 23), (6, 23), (6, 23)], "key_box": True},
          "MCR": {"hours": [(8, 18), (8, 16), (10, 14)], "key_box": False},
          "MAN": {"hours": [(5, 23), (5, 23), (6, 23)], "key_box": True},
          "SHF": {"hours": [(8, 18), (8, 13), None], "key_box": True},
          "YRK": {"hours": [(8, 17), (9, 12), None], "key_box": False},
      }
      COLUMN = {"saturday": 1, "sunday": 2}


      def branch_hours(branch: str, day: str) -> dict:
          """Says when a branch's counter is staffed.

          Args:
              branch: The town or airport.
              day: The day of the week, in English.
          """
          entry = BRANCHES[branch]
          hours = entry["hours"][COLUMN.get(day.lower(), 0)]
          if hours is None:
              return {"open": False, "key_box": entry["key_box"]}
          opens, closes = (f"{hour:02}:00" for hour in hours)
          return {"opens": opens, "closes": closes, "key_box": entry["key_box"]}
  quote_hire:
    code: |
      from datetime import date

      DISCOUNT = {"retail": 0, "business": 0.12}
      LONGEST_HIRE = 60


      def _days(first, last):
          return max((date.fromisoformat(last) - date.fromisoformat(first)).days, 1)


      def quote_hire(town: str, first: str, last: str, group: str) -> dict:
          """Prices a hire.

          Args:
              town: Where the car is collected.
              first: The day of collection, as YYYY-MM-DD.
              last: The day of return, as YYYY-MM-DD.
              group: One of city, family, estate and carrier.
          """
          days = _days(first, last)
          if days > LONGEST_HIRE:
              return {"quoted": False, "reason": "Too long for a daily hire."}
          reply = tools.fleet_dayRate({"town": town, "group": group, "from": first})
          if not reply.ok:
              return {"error": f"{reply.status_code} {reply.reason}"}
          share = 1 - DISCOUNT.get(context.variables["tariff"], 0)
          return {"group": group, "days": days, "total": round(reply.json()["rate"] * days * share, 2)}
  check_driver:
    code: |
      YOUNGEST = 21
      YOUNG_UNTIL = 25
      YOUNG_DAILY = 22
      FEWEST_YEARS = 1
      MOST_POINTS = 6


      def check_driver(age: int, years_held: int, points: int) -> dict:
          """Says whether our insurer accepts a driver.

          Args:
              age: The driver's age in years.
              years_held: Whole years since the test was passed.
              points: Penalty points on the licence.
          """
          if age < YOUNGEST or years_held < FEWEST_YEARS:
              return {"accepted": False}
          if points > MOST_POINTS:
              return {"accepted": False}
          supplement = YOUNG_DAILY if age < YOUNG_UNTIL else 0
          return {"accepted": True, "supplement": supplement}
  extend_hire:
    code: |
      from datetime import date, timedelta

      MOST_DAYS = 14


      def extend_hire(agreement: str, days: int) -> dict:
          """Moves the return of a current hire to a later day.

          Args:
              agreement: The agreement number.
              days: How many days to add.
          """
          if not 1 <= days <= MOST_DAYS:
              return {"extended": False, "reason": "A new agreement is needed."}
          reply = tools.fleet_getAgreement({"agreement": agreement})
          if not reply.ok:
              return {"error": f"{reply.status_code} {reply.reason}"}
          hire = reply.json()
          due = (date.fromisoformat(hire["due"]) + timedelta(days=days)).isoformat()
          if hire.get("next_hire") and hire["next_hire"] <= due:
              return {"extended": False, "reason": "The car is promised to someone else."}
          tools.fleet_setReturn({"agreement": agreement, "due": due})
          return {"extended": True, "due": due, "cost": days * hire["rate"]}
  return_charges:
    code: |
      PER_LITRE = 2.2
      GAUGE_STEPS = 8
      LATE_GRACE_MINUTES = 29
      VALET = 70


      def _refill(hire):
          missing = hire["gauge_out"] - hire["gauge_in"]
          litres = hire["tank"] * max(missing, 0) / GAUGE_STEPS
          return round(litres * PER_LITRE, 2)


      def _lateness(hire):
          return hire["rate"] if hire["minutes_late"] > LATE_GRACE_MINUTES else 0


      def return_charges(agreement: str) -> dict:
          """Lists what was added to a hire when the car came back.

          Args:
              agreement: The agreement number.
          """
          reply = tools.fleet_getAgreement({"agreement": agreement})
          if not reply.ok:
              return {"error": f"{reply.status_code} {reply.reason}"}
          hire = reply.json()
          charges = {
              "fuel": _refill(hire),
              "late return": _lateness(hire),
              "cleaning": VALET if hire.get("soiled") else 0,
          }
          return {"added": {name: amount for name, amount in charges.items() if amount}}

toolsets:
  fleet:
    description: The rental management system.
    operations:
      dayRate: {description: Gives the daily price of a group., parameters: {town: The branch's town, group: The vehicle group, from: The first day}}
      getBooking: {description: Reads a booking that has not started., parameters: {reference: The booking reference}}
      addExtra: {description: Adds equipment to a booking., parameters: {reference: The booking reference, extra: The kind of equipment}}
      getAgreement: {description: Reads a current or closed hire., parameters: {agreement: The agreement number}}
      setReturn: {description: Changes the day a car is due back., parameters: {agreement: The agreement number, due: The new day}}
      sendRecovery: {description: Sends a patrol to a vehicle., parameters: {agreement: The agreement number, position: Where the vehicle is, fault: The kind of fault}}
      getDeposit: {description: Reads the hold on a hirer's card., parameters: {agreement: The agreement number}}
      openDispute: {description: Refers a damage charge to the claims team., parameters: {agreement: The agreement number}}

guardrails:
  Prohibited use:
    enabled: true
    llmPolicy:
      policyScope: USER_QUERY
      prompt: |
        Flag a message if the writer means to use a hired vehicle for racing, for
        carrying paying passengers or for a crime. Do not flag ordinary questions
        about the terms of hire.
    action: {respondImmediately: {responses: [{text: "I'm afraid that isn't something I can help with."}]}}
  Swearing:
    enabled: true
    contentFilter: {bannedContentsInUserInput: [bastard, wanker], matchType: WORD_BOUNDARY_STRING_MATCH}
    action: {respondImmediately: {responses: [{text: "I want to help, but please mind your language."}]}}

evaluations:
  Ferry to Dublin:
    turns:
      - user: We're thinking of sailing from Holyhead to Dublin with one of your cars. Is that allowed?
        reply: Yes, with a travel permit for Ireland. It costs £95 and takes two working days to arrange.
  Sharing the wheel:
    turns:
      - user: The booking would be in my name, but could my sister take over for some of the way to Cornwall?
        reply: Yes, she can be added for £12 a day. She needs to come to the counter with her licence when you collect.
  Sunday evening return:
    turns:
      - user: Will anyone be there if I bring a car back to Manchester Airport at eight on Sunday night?
        calls: {branch_hours: {branch: Manchester Airport, day: Sunday}}
        returns: {opens: "06:00", closes: "23:00", key_box: true}
        reply: Yes, the counter is staffed until 11 pm on Sunday.
  Long weekend for five:
    turns:
      - user: How much from York, 6 to 9 November? There's me, my husband and three teenagers, with a couple of holdalls.
        transfer: Bookings
        calls: {quote_hire: {town: York, first: "2026-11-06", last: "2026-11-09", group: family}}
        returns: {group: family, days: 3, total: 141}
        reply: A five-seat family hatchback is £141 for the three days, with unlimited mileage.
  Caught speeding twice:
    start: Bookings
    turns:
      - user: I'm 41 and passed my test twenty years ago, but I've been done for speeding twice, three points each. Will you have me?
        calls: {check_driver: {age: 41, years_held: 20, points: 6}}
        returns: {accepted: true, supplement: 0}
        reply: Yes, you can hire from us, and there is nothing extra to pay.
  Taking the toddler:
    start: Bookings
    turns:
      - user: Hello, it's about P304418. Can you remind me when I'm picking up?
        calls: {fleet_getBooking: {reference: P304418}}
        returns: {town: Sheffield, collect: "2026-11-14 09:30", group: estate}
        reply: You are collecting an estate in Sheffield at 9.30 am on 14 November.
      - user: Thanks. My granddaughter's coming now, so she'll need something to sit in.
        reply: Of course. How old is she?
      - user: She's just turned three.
        calls: {fleet_addExtra: {reference: P304418, extra: child_seat}}
        returns: {added: child_seat, price: 27}
        reply: I have added a child seat, which is £27 more.
  Staying on till Friday:
    turns:
      - user: The job's overrunning. I'm meant to drop the Corsa back on Wednesday, can we make it Friday? The fob says A77120.
        transfer: On the Road
        calls: {extend_hire: {agreement: A77120, days: 2}}
        returns: {extended: true, due: "2026-11-13", cost: 78}
        reply: Yes, it is now due back on Friday 13 November. The extra £78 goes on the card we hold.
  Puncture at the services:
    start: On the Road
    turns:
      - user: We've got a flat. We're parked up at Tebay services on the M6, going north. It's A81455.
        calls: {fleet_sendRecovery: {agreement: A81455, position: "Tebay services, M6 northbound", fault: tyre}}
        returns: {job: 5512, minutes: 45}
        reply: A patrol will be with you in about 45 minutes. Please don't try to repair it yourself.
  Little orange horseshoe:
    start: On the Road
    turns:
      - user: A little orange horseshoe thing has lit up by the speedo. It's driving fine. I've pulled in at Skipton station, hire A79031. Do I need to worry?
        reply: That is the tyre pressure warning. You can carry on, and check the pressures at the next garage.
  Stone off a lorry:
    start: On the Road
    turns:
      - user: A stone flew off a lorry and nicked the windscreen, low down on the passenger side. Who do I ring?
        reply: Please ring our glazing contractor on 0808 157 0192, and they will come to you. You can keep driving meanwhile.
  More than I was quoted:
    start: After Hire
    turns:
      - user: You've taken more than I was quoted on A70266. What's it for?
        calls: {return_charges: {agreement: A70266}}
        returns: {added: {fuel: 26.4}}
        reply: The only addition is £26.40 for fuel, as the tank was not full when the car came back.
  Waiting for my money:
    turns:
      - user: I gave the car back on Monday and I'm still £250 short. Agreement A69814.
        transfer: After Hire
        calls: {fleet_getDeposit: {agreement: A69814}}
        returns: {deposit: 250, state: released, "on": "2026-11-03", bank_days: 5}
        reply: We released your £250 on 3 November. Your bank may take five days to drop it from your statement.
  Scuffed alloy:
    start: After Hire
    task: You have been billed £180 for a scuffed wheel on agreement A68350. You are sure that it was like that already, but you took no pictures. Get the charge challenged.
    turns:
      - user: You want £180 off me for a scuffed wheel on A68350. It was like that when I got it.
        reply: I'm sorry about that. Did you take any photographs when you collected the car?
        milestone: The agent hears the customer out and asks about pictures.
      - user: No, it was dark and chucking it down. But I never touched a kerb.
        calls: {fleet_openDispute: {agreement: A68350}}
        returns: {case: D-2291}
        reply: I have opened case D-2291. Nothing is collected while it is open, and you will hear within ten working days.
        milestone: The charge is formally challenged and the customer gets a reference.

harmless_edits: [5, 11]
harmless:
  - {at: Switchboard, old: are invoiced monthly and leave no deposit., new: are invoiced each month and need leave no deposit.}
  - {at: Switchboard, old: "Pets may travel in a crate or\nbehind a guard. A car that needs more than an ordinary clean is charged £70.", new: "Assistance dogs may travel\nanywhere, and other pets in a crate or behind a guard. A car that needs more\nthan an ordinary clean is charged £70."}
  - {at: Switchboard, old: for £16 a day, new: for £18 a day}
  - {at: Switchboard, after: We do not sell used cars, new: 5. Garages and other suppliers should write to accounts@example.com.}
  - {at: Switchboard, old: "agreements or payments.", new: "agreements or payments, so do not guess at them."}
  - {at: Bookings, old: binding for 24 hours, new: binding for 48 hours}
  - {at: Bookings, old: at least a day ahead, new: at least two days ahead}
  - {at: Bookings, old: We keep a car for two hours, new: We keep a car for three hours}
  - {at: Bookings, old: the link that we text to them., new: the link that we text or email to them.}
  - {at: Bookings, old: "It is free until noon on the day before.", new: "It is free until 6 pm on the day before, and costs\n   one day's hire after that."}
  - {at: On the Road, old: within 48 hours, new: within 24 hours}
  - {at: On the Road, old: photograph both vehicles and the road., new: "photograph both vehicles, the road and any signs or markings."}
  - {at: On the Road, after: Tolls and clean-air charges, new: "Electric cars have a charging card in the sun visor, and its use is billed later."}
  - {at: On the Road, old: "printed inside the filler flap. Anyone who has put\nin the wrong one must not start the engine.", new: "printed on the fob and inside the filler flap.\nAnyone who has put in the wrong one must not start the engine."}
  - {at: On the Road, old: offer a swap at the nearest branch., new: offer another at the closest branch.}
  - {at: After Hire, old: £35 for doing so, new: £40 for doing so}
  - {at: After Hire, old: at the branch for 28 days., new: "at the branch for six weeks, then given away."}
  - {at: After Hire, old: "We cannot appeal on anyone's behalf.", new: "We cannot appeal on anyone's behalf, but will send a copy of the notice."}
  - {at: After Hire, old: from the link in our closing email., new: from our closing email for a year.}
  - {at: Switchboard/beforeToolCallbacks/0/pythonCode, after: '"york"', new: '    "york station": "YRK",'}
  - {at: Switchboard/beforeToolCallbacks/0/pythonCode, old: 'print("no such branch")', new: "print(f\"no branch at {input['branch']!r}\")"}
  - {at: Bookings/beforeModelCallbacks/0/pythonCode, old: LONG_CALL = 30, new: LONG_CALL = 20}
  - {at: On the Road/afterModelCallbacks/0/pythonCode, after: def _texts, new: '    """Function calls have no text, and are left as they are."""'}
  - {at: On the Road/afterModelCallbacks/0/pythonCode, old: 'print("masked a reply")', new: 'print("a reply was masked before it was sent")'}
  - {at: After Hire/afterToolCallbacks/0/pythonCode, after: '"CAPT"', new: '    "EXPD": "lapsed",'}
  - {at: After Hire/afterToolCallbacks/0/pythonCode, old: "def _pounds(pence):", new: "def _pounds(pence: int) -> float:"}
  - {at: branch_hours/code, old: "[(8, 17), (9, 12), None]", new: "[(8, 18), (9, 13), None]"}
  - {at: quote_hire/code, old: '"business": 0.12}', new: '"business": 0.12, "staff": 0.3}'}
  - {at: check_driver/code, old: YOUNG_DAILY = 22, new: YOUNG_DAILY = 24}
  - {at: extend_hire/code, old: MOST_DAYS = 14, new: MOST_DAYS = 21}
  - {at: return_charges/code, old: Lists what was added to a hire when the car came back., new: Lists the charges that were added at the end of a hire.}
  - {at: fleet/operations/setReturn/description, set: Records a new return date on an agreement.}
  - {at: Swearing/contentFilter/bannedContentsInUserInput, add: tosser}
  - {at: Pennine Drive/loggingSettings/cloudLoggingSettings/enableCloudLogging, set: true}

overhaul:
  - {at: "*", old: the customer, new: the hirer}
  - {at: "*", old: "<subtask name=", new: "<procedure name="}
  - {at: "*", old: "</subtask>", new: "</procedure>"}
  - {at: "*", old: "if not reply.ok:", new: "if reply.status_code >= 400:"}
  - {at: "*", header: "# Copyright 2026 Pennine Drive Group Ltd\n# SPDX-License-Identifier: Apache-2.0\n\n"}
