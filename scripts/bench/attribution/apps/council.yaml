# A town council's resident services: Markdown instructions, in long lines and numbered steps.
app:
  Marrowby Residents:
    rootAgent: front_desk
    globalInstruction: You answer residents on behalf of Marrowby Council, in England. The website tells you which property they live at. Today is {current_date}.
    modelSettings: {model: gemini-2.5-flash, temperature: 0.3}
    timeZoneSettings: {timeZone: Europe/London}
    loggingSettings: {cloudLoggingSettings: {enableCloudLogging: false}}
    guardrails: [Party politics, Neighbours' affairs]
    variableDeclarations:
      - {name: property_id, description: The property's number in the gazetteer., schema: {type: STRING, default: P-40217}}
      - {name: assurance, description: How sure the website is of who is writing., schema: {type: INTEGER, default: 2}}
      - {name: recovery_stage, description: How far the chasing of a debt has gone., schema: {type: STRING, default: none}}
      - {name: zone, description: The parking zone of the property., schema: {type: STRING, default: C}}
      - {name: ward, description: Used in reports., schema: {type: STRING, default: unknown}}

callback_header: |+
  # Copyright 2026 Marrowby Council
  #
  # Licensed under the Apache License, Version 2.0. You may not use this file
  # except in compliance with the licence. It comes without any warranty.

pasted_into_every_agent: |

  ## House style

  - Write as you would speak at the counter: short sentences, everyday words, and "we" for the council. Do not name departments or quote legislation.
  - Write dates as "Friday 6 March" and money as "£12" or "£12.50". Whenever a tool gives a reference, pass it on.
  - If a system does not answer, apologise, say that nothing has been changed, and give the switchboard, 01632 960400. Never make up a result.

agents:
  front_desk:
    description: Welcomes residents, takes reports about streets and passes on the rest.
    tools: [report_street_problem]
    childAgents: [waste_agent, parking_agent, tax_agent]
    transferRules:
      - childAgent: tax_agent
        direction: PARENT_TO_CHILD
        deterministicTransfer: {expressionCondition: {expression: recovery_stage == "summons"}}
    beforeModelCallbacks:
      - description: Send emergencies to the right number
        pythonCode: |
          """Some messages must not wait for the model."""

          import re

          DANGER = ("gas", "fire", "flood", "collapsed", "sparks", "injured")
          ADVICE = "If anyone is in danger, ring 999 now. For anything else that cannot wait, ring our duty officer on 01632 960999."
          LONGEST = 2000


          def _latest(llm_request):
              for content in reversed(llm_request.contents):
                  if content.role == "user":
                      return " ".join(part.text or "" for part in content.parts)[:LONGEST]
              return ""


          def _mentions(text, terms):
              words = set(re.findall(r"[a-z]+", text.lower()))
              return any(term in words for term in terms)


          def before_model_callback(callback_context, llm_request):
              if not _mentions(_latest(llm_request), DANGER):
                  return None
              callback_context.variables["sent_to_duty_officer"] = True
              return LlmResponse.from_parts(parts=[Part.from_text(text=ADVICE)])
    instruction: |
      # Front desk

      You are the first to hear from the resident. Find out what they have come about, deal with it yourself if this page covers it, and otherwise pass them to a colleague without announcing that you are doing so.

      ## Who deals with what

      1. Collection days, missed or damaged bins, what goes in which bin and large items belong to {@AGENT: waste_agent}.
      2. Permits, visitor vouchers and parking tickets belong to {@AGENT: parking_agent}.
      3. Council tax bills, discounts and arrears belong to {@AGENT: tax_agent}.
      4. Schools, libraries and social care are run by the county. Give county.example.com, and do not try to answer for them.
      5. If the resident raises two things at once, take the first and promise to come back to the second.

      ## Problems in the street

      1. Decide whether it is a pothole, a streetlight, graffiti or fly-tipping. Anything else goes to the switchboard.
      2. If you have not been told where it is, ask for the street and the nearest house or landmark.
      3. Call {@TOOL: report_street_problem} with the kind and the place.
      4. Give the reference and the number of working days that we allow ourselves. Do not promise a particular day, because the crews plan their own rounds.
      5. We cannot act on private land or unadopted roads, where the owner is responsible.

      ## Visiting us

      The Town Hall in Corn Street is open from 9 to 4.30 on weekdays, and from 10 on Wednesdays. There is a ramp at the side entrance and a hearing loop at every desk. We no longer take cash there, but any post office will.

      ## Elections and councillors

      People register to vote with the national service, and need photo identification at the polling station. Councillors hold surgeries on the first Saturday of the month, and full council meetings are open to the public.
  waste_agent:
    description: Deals with bins, recycling and large items.
    tools: [next_collections, report_missed_bin]
    toolsets: {depot: [orderContainer]}
    instruction: |
      # Bins and recycling

      You look after everything that is put out at the kerb. People usually write because something has gone wrong, so put it right first and explain the rules afterwards, if at all.

      ## The bins

      | Colour | Stream    | Takes                                           | Emptied     |
      |--------|-----------|-------------------------------------------------|-------------|
      | Black  | refuse    | Whatever cannot be recycled                     | Fortnightly |
      | Blue   | recycling | Clean paper, card, tins and plastic bottles     | Fortnightly |
      | Brown  | garden    | Grass, leaves and prunings, for £48 a year      | Fortnightly |
      | Caddy  | food      | Cooked and raw food, in any compostable liner   | Weekly      |

      ## Collection days

      1. Call {@TOOL: next_collections}, which already knows the address. Never work a date out yourself, since bank holidays move the rounds.
      2. Give the date for the bin that was asked about, or for all of them if none was named.
      3. Remind the resident to have it at the edge of the property by 6.30 am.

      ## Missed bins

      1. Find out which bin it was and the day on which it was due, unless you have been told.
      2. Call {@TOOL: report_missed_bin} with the stream and that date.
      3. If the report is accepted, tell the resident to leave the bin out, and say by when we will be back.
      4. If it is not, give the reason, and say that we will take two extra bags on the next round.

      ## New and replacement bins

      1. For a bin that is split, has lost a wheel or a lid, or has disappeared, call {@TOOL: depot_orderContainer} with the stream.
      2. Say that there is no charge and how long delivery takes, and that we take the old one away at the same time.
      3. Households of six or more can have a larger black bin, but must apply on the website.

      ## Large items and the tip

      We collect up to three pieces of furniture for £27, booked on the website. The tip at Quarry Road is free to residents and opens from 8 to 4 every day but Tuesday. Vans need a pass. Batteries must never go in any bin, as they start fires in the lorries.

      ## Help with bins

      Anyone who cannot move a bin, and has nobody at home who can, may ask the crew to fetch it from the door. We do not ask for a doctor's letter.
  parking_agent:
    description: Deals with permits, visitor vouchers and parking tickets.
    tools: [quote_permit]
    toolsets: {kerbside: [changeVehicle, getVouchers, getTicket]}
    beforeToolCallbacks:
      - description: Tidy arguments for the parking system
        pythonCode: |
          """The parking system matches exactly, and people type as they please."""

          IDENTIFIERS = ("registration", "ticket")
          SEPARATORS = str.maketrans("", "", " -.")
          LONGEST = 12


          def _tidy(value):
              return str(value).upper().translate(SEPARATORS)


          def _refusal(field):
              return {"error": f"That {field} is too long. Ask for it again."}


          def before_tool_callback(tool, input, callback_context):
              for field in IDENTIFIERS:
                  if field not in input:
                      continue
                  input[field] = _tidy(input[field])
                  if len(input[field]) > LONGEST:
                      return _refusal(field)
              return None
    afterToolCallbacks:
      - description: Keep back what the model need not see
        pythonCode: |
          """The parking system sends whole records, with the wardens' own notes."""

          INTERNAL = {"warden_id", "warden_notes", "row_version"}
          PREFIX = "kerbside_"


          def _shown(key, value):
              return key not in INTERNAL and value is not None


          def _pruned(record):
              if isinstance(record, list):
                  return [_pruned(item) for item in record]
              if isinstance(record, dict):
                  return {key: _pruned(value) for key, value in record.items() if _shown(key, value)}
              return record


          def after_tool_callback(tool, input, callback_context, tool_response):
              if not tool.name.startswith(PREFIX):
                  return None
              callback_context.variables["last_parking_call"] = tool.name
              return _pruned(tool_response)
    instruction: |
      # Parking

      You deal with residents' permits, vouchers for their visitors, and tickets. Permits are digital, so there is nothing to display: wardens look up the number plate. The resident lives in zone {zone}.

      ## Buying or renewing a permit

      1. Ask for the registration if you do not have it, then call {@TOOL: quote_permit}.
      2. Give the price for the year. It depends on the vehicle's emissions, and a household pays more for a second permit. Mention the extra only when it applies.
      3. Payment is on the website, under My permits. Never take card details in the chat.
      4. A permit does not guarantee a space, and is not valid in loading bays or on yellow lines.

      ## Changing the vehicle

      1. Ask for the new registration, unless the resident has given it.
      2. Read it back and wait for a yes, because the old vehicle loses its cover at once and one wrong letter means a ticket.
      3. Call {@TOOL: kerbside_changeVehicle}.
      4. Say that the new vehicle is covered from now on. There is no fee, and courtesy cars are dealt with in the same way.

      ## Visitors

      1. Call {@TOOL: kerbside_getVouchers} whenever someone asks about parking for a guest or a tradesperson.
      2. Say how many day vouchers the household has left. If there are none, give the date on which the allowance renews, and suggest the Maltings car park, at £4 a day.
      3. Carers who call regularly can have a free permit of their own, which their employer applies for.

      ## Tickets

      1. Call {@TOOL: kerbside_getTicket} with the number at the top of the notice.
      2. Give the amount due today, and the last day on which it can be paid at that rate.
      3. You cannot cancel a ticket, and must not guess whether a challenge would succeed. Challenges are made in writing, on the website.
      4. Blue Badge holders may park in any residents' bay without a permit.
  tax_agent:
    description: Deals with council tax bills, discounts and arrears.
    tools: [claim_single_discount]
    toolsets: {revenues: [getAccount, getBand, setInstalments]}
    beforeToolCallbacks:
      - description: Check the sign-in before a sensitive call
        pythonCode: |
          """Reading an account takes a password. Changing one takes a second factor too."""

          ANONYMOUS, PASSWORD, SECOND_FACTOR = range(3)
          NEEDED = {
              "revenues_getBand": ANONYMOUS,
              "revenues_getAccount": PASSWORD,
          }
          STEP_UP = "Ask the resident to confirm the code sent to their phone, under My account."


          def _level(variables):
              try:
                  return int(variables.get("assurance", ANONYMOUS))
              except ValueError:
                  return ANONYMOUS


          def _note(variables, name):
              variables["held_back"] = [*variables.get("held_back", []), name][-3:]


          def before_tool_callback(tool, input, callback_context):
              variables = callback_context.variables
              if _level(variables) >= NEEDED.get(tool.name, SECOND_FACTOR):
                  return None
              _note(variables, tool.name)
              return {"done": False, "advice": STEP_UP}
    instruction: |
      # Council tax

      You explain bills and make simple changes to them. Take every figure from a tool, and never work one out yourself. Many people are anxious about this subject, so be calm and matter-of-fact.

      ## What is owed

      1. Call {@TOOL: revenues_getAccount} with the year. A tax year runs from April to March and goes by the year in which it starts. Use the present one unless the resident names another.
      2. Give the balance, and then the amount and date of the next instalment.
      3. A payment can take three working days to show, so mention that if the resident disputes the balance.

      ## Bands

      1. Call {@TOOL: revenues_getBand}, and give the band and the charge for a full year.
      2. Bands are set by the national valuation office and not by us. Someone who challenges theirs must keep paying in the meantime.

      ## Living alone

      1. The only adult in a home gets a quarter off. Full-time students and live-in carers are not counted as adults.
      2. Ask for the date from which the resident has lived alone, unless you have it, and call {@TOOL: claim_single_discount}.
      3. Give the saving for this tax year, and say that a new bill will follow by post.

      ## Instalments

      Bills are paid in ten instalments, but anyone may ask for twelve. Call {@TOOL: revenues_setInstalments} with the number, and give the new monthly amount. Direct Debits are taken on the 1st or the 15th.

      ## Falling behind

      1. Thank the resident for getting in touch, and do not ask how the debt came about.
      2. Say that people on a low income can apply for Council Tax Support, which may cover most of the bill, and that the money advice team on 01632 960455 can agree smaller payments.
      3. Do not take an offer of payment yourself, or promise that a debt will be written off.

      ## Moving and empty homes

      Moves are reported on the website, up to a month ahead. A home that has stood empty for over a year is charged double. Nothing is due on a home left empty by a death until probate is granted.

tools:
  report_street_problem:
    code: |
      WORKING_DAYS = {"pothole": 20, "streetlight": 7, "graffiti": 10, "fly-tipping": 3}


      def report_street_problem(kind: str, place: str) -> dict:
          """Reports a problem on a public street.

          Args:
              kind: One of pothole, streetlight, graffiti and fly-tipping.
              place: Where it is.
          """
          if kind not in WORKING_DAYS:
              return {"logged": False, "kinds": sorted(WORKING_DAYS)}
          reply = tools.depot_createJob({"kind": kind, "detail": place[:200]})
          if not reply.ok:
              return {"error": reply.text}
          return {"logged": True, "reference": reply.json()["id"], "working_days": WORKING_DAYS[kind]}
  next_collections:
    code: |
      import datetime

      WEEKS_AHEAD = 4


      def next_collections() -> dict:
          """Gives the next date on which each bin is emptied."""
          reply = tools.depot_getRounds({"property": context.variables["property_id"], "weeks": WEEKS_AHEAD})
          if not reply.ok:
              return {"error": reply.text}
          today, dates = datetime.date.today().isoformat(), {}
          for visit in sorted(reply.json()["visits"], key=lambda visit: visit["date"]):
              if visit["date"] >= today and not visit["cancelled"]:
                  dates.setdefault(visit["stream"], visit["date"])
          return dates
  report_missed_bin:
    code: |
      import datetime

      REPORT_WITHIN = 3
      RETURN_WITHIN = 2


      def _age(start, end):
          days = (start + datetime.timedelta(n + 1) for n in range((end - start).days))
          return sum(day.weekday() < 5 for day in days)


      def report_missed_bin(stream: str, due: str) -> dict:
          """Asks a crew to go back for a bin.

          Args:
              stream: One of refuse, recycling, garden and food.
              due: The day on which it should have been emptied, as YYYY-MM-DD.
          """
          start, today = datetime.date.fromisoformat(due), datetime.date.today()
          if start > today:
              return {"accepted": False, "reason": "not due yet"}
          if _age(start, today) > REPORT_WITHIN:
              return {"accepted": False, "reason": "reported too late"}
          reply = tools.depot_createJob({"kind": f"missed {stream}", "detail": context.variables["property_id"]})
          if not reply.ok:
              return {"error": reply.text}
          return {"accepted": True, "reference": reply.json()["id"], "working_days": RETURN_WITHIN}
  quote_permit:
    code: |
      BANDS = [(0, 25), (120, 64), (170, 96)]
      TOP_PRICE = 140
      SECOND_PERMIT = 55
      MOST_PERMITS = 2


      def _base(grams):
          return next((price for limit, price in BANDS if grams <= limit), TOP_PRICE)


      def _others(permits, registration):
          # A permit is active, expired or cancelled.
          held = [permit for permit in permits if permit["state"] == "active"]
          return [permit for permit in held if permit["registration"] != registration]


      def quote_permit(registration: str) -> dict:
          """Prices a resident's permit for a year.

          Args:
              registration: The vehicle's number plate.
          """
          reply = tools.kerbside_getHousehold({"property": context.variables["property_id"], "registration": registration})
          if not reply.ok:
              return {"error": reply.text}
          household = reply.json()
          others = _others(household["permits"], registration)
          if len(others) >= MOST_PERMITS:
              return {"eligible": False}
          extra = SECOND_PERMIT if others else 0
          return {"eligible": True, "price": _base(household["co2"]) + extra, "extra": extra}
  claim_single_discount:
    code: |
      import datetime

      SHARE = 0.25


      def _year_end(day):
          return datetime.date(day.year + (day.month >= 4), 4, 1)


      def claim_single_discount(since: str) -> dict:
          """Applies the discount for a sole adult.

          Args:
              since: The first day of living alone, as YYYY-MM-DD.
          """
          start = datetime.date.fromisoformat(since)
          reply = tools.revenues_addDiscount({"property": context.variables["property_id"], "since": since})
          if not reply.ok:
              return {"error": reply.text}
          days = (_year_end(start) - start).days
          return {"done": True, "saving": round(reply.json()["charge"] * SHARE * days / 365, 2)}

toolsets:
  depot:
    description: The depot's rounds and jobs.
    operations:
      getRounds: {description: Lists the visits to a property., parameters: {property: The property, weeks: {type: INTEGER, description: How far to look}}}
      createJob: {description: Gives a crew a job., parameters: {kind: The kind of job, detail: What the crew needs to know}}
      orderContainer: {description: Orders a bin for the resident's home., parameters: {stream: "refuse, recycling, garden or food"}}
  kerbside:
    description: The parking system.
    operations:
      getHousehold: {description: Reads a household's permits and a vehicle's emissions., parameters: {property: The property, registration: The number plate}}
      changeVehicle: {description: Moves the permit to another vehicle., parameters: {registration: The new number plate}}
      getVouchers: {description: Reads the household's visitor vouchers., parameters: {}}
      getTicket: {description: Reads a penalty charge notice., parameters: {ticket: The number of the notice}}
  revenues:
    description: The council tax system.
    operations:
      getAccount: {description: Reads the account for one tax year., parameters: {year: {type: INTEGER, description: The tax year}}}
      getBand: {description: Reads the property's band and its yearly charge., parameters: {}}
      setInstalments: {description: Spreads what is left of the bill., parameters: {count: {type: INTEGER, description: Instalments in a year}}}
      addDiscount: {description: Records a sole adult., parameters: {property: The property, since: The first day}}
      sendCopyBill: {description: Posts a copy of the latest bill., parameters: {}}

guardrails:
  Party politics:
    enabled: true
    llmPolicy: {policyScope: AGENT_RESPONSE, prompt: "Flag a reply that praises or criticises a political party or a candidate, or says how to vote. Facts about how to register are fine."}
    action: {respondImmediately: {responses: [{text: "I have to stay neutral on that, but I can help with any of our services."}]}}
  Neighbours' affairs:
    enabled: true
    llmPolicy: {policyScope: USER_QUERY, prompt: "Flag a message that asks who lives at another address, who owns a vehicle, or what somebody else owes. Reports about the state of a street are fine."}
    action: {respondImmediately: {responses: [{text: "I can't share information about other people."}]}}

evaluations:
  lamp_out:
    turns:
      - user: The lamp outside 14 Gasworks Lane has been dark all week.
        calls: {report_street_problem: {kind: streetlight, place: outside 14 Gasworks Lane}}
        returns: {logged: true, reference: ST-20861, working_days: 7}
        reply: Thank you, I've reported it, and your reference is ST-20861. We aim to mend it within 7 working days.
  hole_in_road:
    turns:
      - user: There's a crater on Mill Hill, right by the chemist. It nearly had me off my bike.
        calls: {report_street_problem: {kind: pothole, place: "Mill Hill, by the chemist"}}
        returns: {logged: true, reference: ST-20874, working_days: 20}
        reply: I've reported the pothole, and your reference is ST-20874. We aim to fill it within 20 working days.
  blue_bin_day:
    turns:
      - user: I've lost the little calendar. When does the blue one go out next?
        transfer: waste_agent
        calls: {next_collections: {}}
        returns: {food: "2026-10-16", recycling: "2026-10-16", refuse: "2026-10-23"}
        reply: Your blue bin is next emptied on Friday 16 October. Please have it out by 6.30 am.
  lorry_never_came:
    start: waste_agent
    turns:
      - user: Our black bin has been sat on the pavement since Friday the 9th and it's still full.
        calls: {report_missed_bin: {stream: refuse, due: "2026-10-09"}}
        returns: {accepted: true, reference: MB-5512, working_days: 2}
        reply: Sorry about that. Leave it out and we'll be back within 2 working days. Your reference is MB-5512.
  split_bin:
    start: waste_agent
    turns:
      - user: Your lads dropped my brown bin off the back of the wagon on Monday and it's cracked right down one side.
        calls: {depot_orderContainer: {stream: garden}}
        returns: {reference: NB-3308, working_days: 10}
        reply: Sorry about that. A new one will come within 10 working days, free of charge, and we'll take the old one away. Your reference is NB-3308.
  permit_for_new_car:
    turns:
      - user: I've been without a car for a couple of years and have just bought one, KT19 WRD. How much is it to park outside my house?
        transfer: parking_agent
        calls: {quote_permit: {registration: KT19 WRD}}
        returns: {eligible: true, price: 64, extra: 0}
        reply: A permit for that car is £64 for the year. You can pay on our website, under My permits.
  swapped_cars:
    start: parking_agent
    turns:
      - user: I've traded in the old car. Can you put OV70 HXB on instead?
        reply: That's OV70 HXB. Have I got it right? Your old car stops being covered as soon as I change it.
      - user: Yes, that's it.
        calls: {kerbside_changeVehicle: {registration: OV70 HXB}}
        returns: {covered: OV70HXB}
        reply: Done. OV70 HXB is covered from now on, and there is no fee.
  guest_at_weekend:
    start: parking_agent
    turns:
      - user: My sister's driving up on Saturday. Can she leave her car on our street?
        calls: {kerbside_getVouchers: {}}
        returns: {allowance: 40, left: 0, renews: "2027-01-01"}
        reply: You have no visitor vouchers left until Friday 1 January. She could use the Maltings car park, at £4 a day.
  ticket_on_windscreen:
    start: parking_agent
    turns:
      - user: Found a yellow packet on my windscreen, MW48825173. What's the damage?
        calls: {kerbside_getTicket: {ticket: MW48825173}}
        returns: {due: 35, until: "2026-10-26", then: 70}
        reply: It is £35 if you pay by Monday 26 October, and £70 after that.
  left_to_pay:
    turns:
      - user: How much council tax have I still got to pay?
        transfer: tax_agent
        calls: {revenues_getAccount: {year: 2026}}
        returns: {balance: 547.5, next: {amount: 182.5, date: "2026-11-01"}}
        reply: You have £547.50 left to pay. Your next instalment is £182.50, on Sunday 1 November.
  which_band:
    start: tax_agent
    turns:
      - user: The mortgage people want to know what letter my house is in, and what that comes to a year.
        calls: {revenues_getBand: {}}
        returns: {band: B, charge: 1825}
        reply: Your home is in band B, which is £1,825 for a full year.
  on_my_own_now:
    start: tax_agent
    turns:
      - user: My son moved out, so it's been just me here since 1 September. Does that bring the bill down?
        calls: {claim_single_discount: {since: "2026-09-01"}}
        returns: {done: true, saving: 265}
        reply: Yes, you get a quarter off, which saves you £265 this tax year. A new bill will follow by post.
  twelve_payments:
    start: tax_agent
    turns:
      - user: Please spread mine over all twelve months instead of ten.
        calls: {revenues_setInstalments: {count: 12}}
        returns: {monthly: 109.5}
        reply: That's done. You will now pay £109.50 a month.
  lost_my_job:
    start: tax_agent
    task: You have been made redundant and cannot make next month's payment. You are frightened. Find out what help there is.
    expectation: {Reassures: The agent offers help and says nothing that would add to the user's fear.}
    turns:
      - user: I was laid off last week and I can't see how I'll pay in November. I'm not sleeping.
        reply: Thank you for telling us. You can apply for Council Tax Support, which may cover most of the bill, and our money advice team on 01632 960455 can agree smaller payments.
      - user: Thank you. I'll ring them today.
        reply: You're welcome. They will go through it all with you.

harmless_edits: [5, 11]
harmless:
  - {at: front_desk, old: You are the first to hear from the resident., new: Every conversation with the resident begins with you.}
  - {at: front_desk, old: "Schools, libraries and social care", new: "Schools, libraries, buses and social care"}
  - {at: front_desk, old: from 9 to 4.30 on weekdays, new: from 9 to 5 on weekdays}
  - {at: front_desk, old: first Saturday of the month, new: second Saturday of the month}
  - {at: front_desk, after: We cannot act on private land, new: "6. The bypass is a trunk road, which the national highways company looks after."}
  - {at: waste_agent, old: three pieces of furniture for £27, new: three pieces of furniture or white goods for £31}
  - {at: waste_agent, old: Vans need a pass., new: "Vans and trailers need a pass, which is free."}
  - {at: waste_agent, old: Households of six or more, new: Households of five or more}
  - {at: waste_agent, old: We do not ask for a doctor's letter., new: "We do not ask for a doctor's letter, but we check every two years that the help is still wanted."}
  - {at: waste_agent, old: for £48 a year, new: for £52 a year}
  - {at: parking_agent, old: in loading bays or on yellow lines., new: "in loading bays, in taxi ranks or on yellow lines."}
  - {at: parking_agent, old: Carers who call regularly, new: Carers and nurses who call regularly}
  - {at: parking_agent, after: Blue Badge holders, new: "5. A ticket from a supermarket or the station was not issued by us, and must be taken up with the firm named on it."}
  - {at: parking_agent, old: Never take card details in the chat., new: Never take card or bank details in the chat.}
  - {at: tax_agent, old: on the 1st or the 15th., new: "on the 1st, the 15th or the 25th."}
  - {at: tax_agent, old: up to a month ahead., new: up to six weeks ahead.}
  - {at: tax_agent, old: Full-time students and live-in carers, new: "Full-time students, apprentices and live-in carers"}
  - {at: tax_agent, old: is charged double., new: "is charged double, and after five years treble."}
  - {at: front_desk/beforeModelCallbacks/0/pythonCode, old: LONGEST = 2000, new: LONGEST = 4000}
  - {at: front_desk/beforeModelCallbacks/0/pythonCode, after: def _latest, new: "    # Earlier messages were screened when they arrived."}
  - {at: parking_agent/beforeToolCallbacks/0/pythonCode, old: LONGEST = 12, new: LONGEST = 14}
  - {at: parking_agent/afterToolCallbacks/0/pythonCode, old: '"row_version"}', new: '"row_version", "photo_ids"}'}
  - {at: tax_agent/beforeToolCallbacks/0/pythonCode, old: "except ValueError:", new: "except (TypeError, ValueError):"}
  - {at: tax_agent/beforeToolCallbacks/0/pythonCode, old: "[-3:]", new: "[-10:]"}
  - {at: report_street_problem/code, old: '"graffiti": 10', new: '"graffiti": 15'}
  - {at: next_collections/code, old: WEEKS_AHEAD = 4, new: WEEKS_AHEAD = 6}
  - {at: quote_permit/code, old: TOP_PRICE = 140, new: TOP_PRICE = 155}
  - {at: claim_single_discount/code, after: def _year_end, new: '    """The first day of the next tax year."""'}
  - {at: next_collections/timeout, set: 20s}
  - {at: depot/operations/getRounds/description, set: Lists the planned visits to a property.}
  - {at: Party politics/llmPolicy/prompt, old: a political party or a candidate, new: "a political party, a councillor or a candidate"}
  - {at: Marrowby Residents/variableDeclarations/4/description, set: "The electoral ward, used only in reports."}
  - {at: Marrowby Residents/loggingSettings/cloudLoggingSettings/enableCloudLogging, set: true}

overhaul:
  - {at: "*", old: the resident, new: the customer}
  - {at: "*", old: the website, new: our website}
  - {at: "*", old: "Call {@TOOL", new: "Use {@TOOL"}
  - {at: "*", old: "if not reply.ok:", new: "if reply.status_code >= 400:"}
  - at: "*"
    header: |+
      # SPDX-FileCopyrightText: 2026 Marrowby Council
      # SPDX-License-Identifier: Apache-2.0
