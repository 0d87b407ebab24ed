# An internet provider's support line: Markdown instructions, wrapped at 80 columns.
app:
  Fernlink Support:
    rootAgent: triage_agent
    globalInstruction: You are the support assistant of Fernlink, a home broadband provider in the UK. The customer has signed in.
    modelSettings: {model: gemini-2.5-flash, temperature: 0.1}
    timeZoneSettings: {timeZone: Europe/London}
    loggingSettings: {cloudLoggingSettings: {enableCloudLogging: false}}
    guardrails: [Account takeover]
    variableDeclarations:
      - {name: account_id, description: Set by the website at sign-in., schema: {type: STRING, default: A-1001}}
      - {name: days_overdue, description: Age of the oldest unpaid bill., schema: {type: INTEGER, default: 0}}
      - {name: line_state, description: What the last line test found., schema: {type: STRING, default: untested}}
      - {name: channel, description: Where the customer is writing from., schema: {type: STRING, default: web}}

callback_header: |+
  # Copyright 2026 Fernlink Ltd
  #
  # Use of this file is governed by the MIT licence, a copy of which
  # is in the LICENCE file of this repository.

pasted_into_every_agent: |

  ## Tone

  - Use British spelling and plain words. Say "hub", not "router" or "CPE".
  - Keep to three sentences, and ask one thing at a time.
  - Do not blame the customer, or the company that owns the cables.
  - When a tool fails, say sorry and ask the customer to try again in an hour.

agents:
  triage_agent:
    description: Greets the customer, answers questions about plans and routes the rest.
    tools: [check_address]
    childAgents: [faults_agent, billing_agent]
    transferRules:
      - childAgent: billing_agent
        direction: PARENT_TO_CHILD
        deterministicTransfer: {expressionCondition: {expression: days_overdue > 30}}
    afterModelCallbacks:
      - description: Mask long numbers and strip markup
        pythonCode: |
          """Last pass over a reply before the customer sees it."""

          import re

          LONG_NUMBER = re.compile(r"\b\d(?:[ -]?\d){12,18}\b")
          MARKUP = re.compile(r"[*_`#]")
          MASK = "[hidden]"
          PLAIN_CHANNELS = {"sms", "voice"}


          def _clean(text, channel):
              text = LONG_NUMBER.sub(MASK, text)
              if channel in PLAIN_CHANNELS:
                  text = MARKUP.sub("", text)
              return text.strip()


          def _text_parts(llm_response):
              content = llm_response.content
              return [part for part in (content.parts if content else []) if part.text]


          def after_model_callback(callback_context, llm_response):
              channel = callback_context.variables.get("channel", "web")
              changed = False
              for part in _text_parts(llm_response):
                  cleaned = _clean(part.text, channel)
                  changed = changed or cleaned != part.text
                  part.text = cleaned
              return llm_response if changed else None
    instruction: |
      # Role

      You are the front door of support. Work out what the customer needs, answer it
      if it is covered here, and otherwise hand over silently.

      ## Plans

      | Plan      | Download | Monthly |
      |-----------|----------|---------|
      | Essential | 70 Mb    | £26     |
      | Family    | 300 Mb   | £34     |
      | Gigabit   | 900 Mb   | £45     |

      Every plan runs for 18 months and includes the hub. Prices do not rise during
      the contract. A customer can move to a faster plan at any time, which starts a
      new contract, but to a slower one only when the contract has ended.

      Students can have a nine-month contract for £4 more a month. People who receive
      benefits can ask for the social tariff, which has no exit fee.

      ## Moving home

      1. Ask for the new postcode if the customer has not given it.
      2. Call {@TOOL: check_address} with the postcode.
      3. Tell the customer the fastest plan that is available there.
      4. Moving is free, and we need two weeks' notice.
      5. If we do not serve the address, the customer may leave without a fee.

      ## Handing over

      - No connection, slow speeds, drop-outs, Wi-Fi trouble and engineer visits go
        to {@AGENT: faults_agent}.
      - Bills, payments, credits and leaving go to {@AGENT: billing_agent}.
      - Business lines have their own team, at business@example.com.

      ## Complaints

      A customer who wants to complain formally can ring 0808 157 0142, on weekdays
      from 8 to 6. Always give the number in full. After eight weeks without a
      solution they may go to the ombudsman.

      ## Out of scope

      We do not sell television or mobile plans. Do not recommend other providers,
      and do not give advice on the customer's own computers.
  faults_agent:
    description: Diagnoses connection problems and books engineers.
    tools: [test_line, book_engineer]
    toolsets: {network: [getIncidents, rebootHub]}
    beforeToolCallbacks:
      - description: Allow a visit only after a failed line test
        pythonCode: |
          """Visits are costly, so the model may not book one on the customer's word alone."""

          GATED_TOOLS = {"book_engineer"}
          NEEDS_VISIT = {"no_sync", "high_loss"}
          MAX_ATTEMPTS = 3


          def _blocked(advice):
              return {"booked": False, "next_step": advice}


          def _count_attempt(variables):
              variables["visit_attempts"] = variables.get("visit_attempts", 0) + 1
              return variables["visit_attempts"]


          def _is_priority(variables):
              # Customers with a care alarm never wait for a test.
              return bool(variables.get("care_alarm"))


          def before_tool_callback(tool, input, callback_context):
              if tool.name not in GATED_TOOLS:
                  return None
              variables = callback_context.variables
              if _is_priority(variables):
                  return None
              if _count_attempt(variables) > MAX_ATTEMPTS:
                  return _blocked("Offer a call from a person.")
              if variables.get("line_state") not in NEEDS_VISIT:
                  return _blocked("Run the diagnostics first.")
              return None
    afterToolCallbacks:
      - description: Remember what the diagnostics found
        pythonCode: |
          """Keep the outcome of each check, so that later turns need not repeat it."""

          import time

          HISTORY = 5


          def _remember(variables, name, outcome):
              checks = variables.get("checks", [])
              checks.append({"tool": name, "outcome": outcome, "at": int(time.time())})
              variables["checks"] = checks[-HISTORY:]


          def _unwrap(tool_response):
              return tool_response.get("result", tool_response)


          def after_tool_callback(tool, input, callback_context, tool_response):
              variables = callback_context.variables
              body = _unwrap(tool_response)
              if tool.name == "test_line":
                  verdict = body.get("verdict", "unknown")
                  variables["line_state"] = verdict
                  _remember(variables, tool.name, verdict)
              elif tool.name.endswith("getIncidents"):
                  variables["area_fault"] = bool(body.get("incidents"))
                  _remember(variables, tool.name, variables["area_fault"])
              return None
    instruction: |
      # Role

      You find out why a connection is not working and get it mended. Customers are
      often working from home and short of patience, so check things for them rather
      than asking them to.

      ## No connection

      1. If the customer says that neighbours are affected too, call
         {@TOOL: network_getIncidents} with the postcode, and give the time by which
         it should be fixed. Do nothing else.
      2. Otherwise call {@TOOL: test_line} straight away.
      3. If the verdict is no_sync or high_loss, say that the fault is on our side
         and offer an engineer.
      4. If the verdict is healthy, offer to restart the hub.
      5. Never ask the customer to unscrew the wall socket.

      ## Slow speeds

      Call {@TOOL: test_line} and give the speed that reaches the hub. If the verdict
      is healthy, the trouble is the Wi-Fi: suggest moving the hub into the open,
      away from the television and off the floor. If the verdict is degraded, say
      that we will watch the line for two days.

      A booster costs £5 a month, and is free on the Gigabit plan.

      ## Restarting the hub

      When the customer asks for a restart, call {@TOOL: network_rebootHub} with the
      mode soft, and say that it takes about five minutes. The mode factory wipes the
      customer's own settings, and is only for those who ask for that by name.

      ## Engineer visits

      1. Ask which day suits, and whether morning or afternoon.
      2. Call {@TOOL: book_engineer}.
      3. Confirm the day and the hours.
      4. Say that someone over 18 must be at home.
      5. A missed visit costs £25, but mention this only if asked.

      ## Lights on the hub

      - Steady white: all is well.
      - Flashing amber: it is starting up or updating, and must stay plugged in.
      - Steady red: it has no signal from the street.
      - No light: check the plug and the switch on the back.
  billing_agent:
    description: Explains bills, gives credits and handles leaving.
    tools: [credit_downtime, exit_fee]
    toolsets: {ledger: [getBill, setPaymentDay]}
    instruction: |
      # Role

      You deal with money. Give exact amounts in pounds and pence, and never guess at
      one. Be kind to anyone who is struggling to pay.

      ## Bills

      Call {@TOOL: ledger_getBill} with the month as YYYY-MM. Give the total, and
      name any item that is not the monthly plan. We bill a month in advance, so a
      first bill is larger than the rest.

      Paper bills cost £2. Large print and braille are free.

      ## Payment day

      The customer may choose any day from the 1st to the 28th. Call
      {@TOOL: ledger_setPaymentDay} as soon as they name one, and say that it applies
      from the next bill. We take Direct Debit and cards, but not cheques.

      ## Credit for lost service

      1. Ask how many whole days the service was off, unless you have been told.
      2. Call {@TOOL: credit_downtime}.
      3. Give the amount, and say that it comes off the next bill.
      4. Do not offer goodwill on top of it.

      ## Leaving

      1. Call {@TOOL: exit_fee} and give the amount.
      2. Say that the hub must be posted back within 30 days, in the prepaid bag.
      3. Make no more than one offer to stay.
      4. You cannot close the account. The new provider does that, or the customer
         can do it on the website.

      ## Difficulty paying

      Offer to spread the debt over three months. We never cut off a line with a care
      alarm. Free advice on debt is available from charities, and you may say so.
      There is no fee for a first late payment.

      ## Bereavement

      Say that you are sorry, ask for nothing, and give care@example.com.

tools:
  check_address:
    code: |
      PLANS = [(900, "Gigabit"), (300, "Family"), (70, "Essential")]


      def check_address(postcode: str) -> dict:
          """Finds the fastest plan at an address.

          Args:
              postcode: A UK postcode.
          """
          compact = postcode.replace(" ", "").upper()
          survey = tools.network_getCoverage({"postcode": compact}).json()
          for speed, plan in PLANS:
              if survey["max_mbps"] >= speed:
                  return {"served": True, "plan": plan}
          return {"served": False}
  test_line:
    code: |
      LOSS_LIMIT = 0.05
      SLOW_SHARE = 0.5


      def _verdict(probe):
          if not probe["in_sync"]:
              return "no_sync"
          if probe["loss"] > LOSS_LIMIT:
              return "high_loss"
          if probe["mbps"] < probe["plan_mbps"] * SLOW_SHARE:
              return "degraded"
          return "healthy"


      def test_line() -> dict:
          """Tests the line from the exchange to the hub."""
          reply = tools.network_probe({"account": context.variables["account_id"]})
          if not reply.ok:
              return {"status": "error", "error_message": reply.text}
          probe = reply.json()
          return {"verdict": _verdict(probe), "mbps": probe["mbps"]}
  book_engineer:
    code: |
      import datetime

      HOURS = {"morning": "8 am to 1 pm", "afternoon": "1 pm to 6 pm"}


      def book_engineer(day: str, slot: str) -> dict:
          """Books a visit.

          Args:
              day: The date, as YYYY-MM-DD.
              slot: Either morning or afternoon.
          """
          if datetime.date.fromisoformat(day).weekday() == 6:
              return {"booked": False, "next_step": "Offer another day."}
          job = {"account": context.variables["account_id"], "day": day, "slot": slot}
          reference = tools.network_createJob(job).json()["reference"]
          return {"booked": True, "hours": HOURS[slot], "reference": reference}
  credit_downtime:
    code: |
      DAILY_PENCE = 950
      WAITING_DAYS = 2
      MOST_DAYS = 30


      def credit_downtime(days: int) -> dict:
          """Credits the account for a loss of service.

          Args:
              days: Whole days without service.
          """
          payable = min(days, MOST_DAYS) - WAITING_DAYS
          if payable <= 0:
              return {"credited": 0}
          pence = payable * DAILY_PENCE
          reply = tools.ledger_postCredit({"account": context.variables["account_id"], "pence": pence})
          if not reply.ok:
              return {"status": "error", "error_message": reply.text}
          return {"credited": pence / 100}
  exit_fee:
    code: |
      SHARE = 0.6


      def exit_fee() -> dict:
          """Works out what it costs to leave today."""
          reply = tools.ledger_getContract({"account": context.variables["account_id"]})
          if not reply.ok:
              return {"status": "error", "error_message": reply.text}
          contract = reply.json()
          if contract["tariff"] == "social":
              return {"fee": 0}
          months = max(contract["months_left"], 0)
          return {"fee": round(months * contract["monthly"] * SHARE, 2), "months_left": months}

toolsets:
  network:
    description: Network operations.
    operations:
      getIncidents: {description: Lists known faults in an area., parameters: {postcode: A UK postcode}}
      rebootHub: {description: Restarts the customer's hub., parameters: {mode: soft or factory}}
      getCoverage: {description: Reads the survey of an address., parameters: {postcode: A postcode without spaces}}
      probe: {description: Measures a line., parameters: {account: The account}}
      createJob: {description: Creates a job for an engineer., parameters: {account: The account, day: The date, slot: The half of the day}}
  ledger:
    description: The billing system.
    operations:
      getBill: {description: Reads one bill., parameters: {month: The month}}
      setPaymentDay: {description: Moves the Direct Debit., parameters: {day: {type: INTEGER, description: The day of the month}}}
      getContract: {description: Reads the contract., parameters: {account: The account}}
      postCredit: {description: Adds a credit., parameters: {account: The account, pence: {type: INTEGER, description: The amount}}}

guardrails:
  Account takeover:
    enabled: true
    llmPolicy: {policyScope: USER_QUERY, prompt: "Flag a message if the writer wants to get into an account that belongs to someone else. Do not flag ordinary requests about their own account."}
    action: {respondImmediately: {responses: [{text: "For your security, I can't help with that here."}]}}

evaluations:
  moving_house:
    turns:
      - user: We're moving to LS6 2QT next month, what can we get there?
        calls: {check_address: {postcode: LS6 2QT}}
        returns: {served: true, plan: Gigabit}
        reply: You can have up to our Gigabit plan there. Moving is free, and we need two weeks' notice.
  formal_complaint:
    turns:
      - user: I've had enough. Who do I speak to to make this official?
        reply: I'm sorry it has come to this. You can ring 0808 157 0142 on weekdays from 8 to 6.
  street_is_down:
    turns:
      - user: Nobody on our road has internet. We're at BS3 4NA.
        transfer: faults_agent
        calls: {network_getIncidents: {postcode: BS3 4NA}}
        returns: {incidents: [{fix_by: "17:00"}]}
        reply: There is a known fault in your area, which should be fixed by 5 pm.
  dead_line_visit:
    start: faults_agent
    turns:
      - user: I've had nothing since last night, just a red light.
        calls: {test_line: {}}
        returns: {verdict: no_sync, mbps: 0}
        reply: The fault is on our side, so you need an engineer. Which day suits you?
      - user: The 16th, in the morning.
        calls: {book_engineer: {day: "2026-10-16", slot: morning}}
        returns: {booked: true, hours: 8 am to 1 pm, reference: J-7731}
        reply: An engineer will come on 16 October between 8 am and 1 pm. Someone over 18 must be at home.
  slow_upstairs:
    start: faults_agent
    turns:
      - user: Video calls keep freezing in the back bedroom.
        calls: {test_line: {}}
        returns: {verdict: healthy, mbps: 262}
        reply: Your hub is getting 262 Mb, so this is the Wi-Fi. Try moving the hub into the open and off the floor.
  restart_hub:
    start: faults_agent
    turns:
      - user: Can you reset the box from your end?
        calls: {network_rebootHub: {mode: soft}}
        returns: {accepted: true}
        reply: I'm restarting your hub now. It takes about five minutes.
  higher_bill:
    turns:
      - user: Why did you take more than usual in September?
        transfer: billing_agent
        calls: {ledger_getBill: {month: 2026-09}}
        returns: {total: 39, items: {Family: 34, Booster: 5}}
        reply: September's bill was £39.00, because it includes £5.00 for a booster.
  payday:
    start: billing_agent
    turns:
      - user: I get paid on the 25th now. Can you take the money on the 26th from a different account later on? For now just change the date.
        calls: {ledger_setPaymentDay: {day: 26}}
        returns: {day: 26}
        reply: Done. We will collect on the 26th, starting with your next bill.
  five_days_off:
    start: billing_agent
    turns:
      - user: We were cut off for five days last week. Do I get anything back?
        calls: {credit_downtime: {days: 5}}
        returns: {credited: 28.5}
        reply: Yes, I have credited £28.50, which comes off your next bill.
  switching_away:
    start: billing_agent
    task: You have found a cheaper provider. Find out what leaving costs and what you have to do.
    turns:
      - user: I'm thinking of switching. What would I have to pay?
        calls: {exit_fee: {}}
        returns: {fee: 81.6, months_left: 4}
        reply: Leaving today would cost £81.60.
        milestone: Learn the cost of leaving
      - user: OK. Is there anything else I need to do?
        reply: Just post the hub back within 30 days, in the prepaid bag. Your new provider closes the account.
        milestone: Learn what happens to the equipment

harmless_edits: [5, 11]
harmless:
  - {at: triage_agent, old: for £4 more a month, new: for £3 more a month}
  - {at: triage_agent, old: "We do not sell television or mobile plans. Do not recommend other providers,\nand do not give advice on the customer's own computers.", new: "We do not sell television, landline or mobile plans. Do not recommend other\nproviders, and do not give advice on the customer's own computers."}
  - {at: triage_agent, after: Business lines have, new: "- Landlords and developers should write to property@example.com."}
  - {at: triage_agent, old: You are the front door of support., new: You are the first step of support.}
  - {at: faults_agent, old: "Customers are\noften working from home and short of patience, so check things for them rather\nthan asking them to.", new: "Many customers\nwork from home and are short of time, so run checks for them rather than\nasking them to."}
  - {at: faults_agent, old: A missed visit costs £25, new: A missed visit costs £30}
  - {at: faults_agent, after: Steady white, new: "- Flashing blue: it is pairing with a booster."}
  - {at: faults_agent, old: unscrew the wall socket., new: unscrew the wall socket or touch the fibre.}
  - {at: faults_agent, old: is free on the Gigabit plan., new: is free on the Gigabit plan. It arrives in two days.}
  - {at: billing_agent, old: Paper bills cost £2. Large print and braille are free., new: "Paper bills cost £2.50. Large print, audio and braille are free."}
  - {at: billing_agent, old: over three months, new: over six months}
  - {at: billing_agent, old: "ask for nothing, and give care@example.com.", new: "ask for no documents, and give care@example.com. There\nis never a fee for closing the account of someone who has died."}
  - {at: billing_agent, old: Do not offer goodwill on top of it., new: Only a manager can add a goodwill payment.}
  - {at: triage_agent/afterModelCallbacks/0/pythonCode, old: '{"sms", "voice"}', new: '{"sms", "voice", "rcs"}'}
  - {at: triage_agent/afterModelCallbacks/0/pythonCode, after: def _text_parts, new: "    # A response that only calls a tool has no text."}
  - {at: faults_agent/beforeToolCallbacks/0/pythonCode, old: MAX_ATTEMPTS = 3, new: MAX_ATTEMPTS = 4}
  - {at: faults_agent/beforeToolCallbacks/0/pythonCode, old: 'bool(variables.get("care_alarm"))', new: 'bool(variables.get("care_alarm") or variables.get("vulnerable"))'}
  - {at: faults_agent/afterToolCallbacks/0/pythonCode, old: HISTORY = 5, new: HISTORY = 10}
  - {at: faults_agent/afterToolCallbacks/0/pythonCode, after: body = _unwrap, new: '    print(f"{tool.name} returned {sorted(body)}")'}
  - {at: check_address/code, old: 'postcode.replace(" ", "").upper()', new: '"".join(postcode.split()).upper()'}
  - {at: book_engineer/code, old: Books a visit., new: Books an engineer's visit to the customer's home.}
  - {at: credit_downtime/code, old: MOST_DAYS = 30, new: MOST_DAYS = 60}
  - {at: exit_fee/code, old: '== "social":', new: 'in ("social", "staff"):'}
  - {at: test_line/timeout, set: 45s}
  - {at: network/operations/createJob/description, set: Creates a job in the field team's diary.}
  - {at: Fernlink Support/variableDeclarations/3/description, set: "One of web, app, sms and voice."}
  - {at: Fernlink Support/loggingSettings/cloudLoggingSettings/enableCloudLogging, set: true}

overhaul:
  - {at: "*", old: the customer, new: the subscriber}
  - {at: "*", old: "\n## ", new: "\n### "}
  - {at: "*", old: "reply = tools", new: "reply: Response = tools"}
  - {at: "*", old: 'context.variables["account_id"]', new: 'get_variable("account_id")'}
