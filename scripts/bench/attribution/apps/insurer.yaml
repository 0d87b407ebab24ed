# A motor insurer: XML-tagged instructions, wrapped at 90 columns.
app:
  Tern Mutual Motor:
    rootAgent: Switchboard
    globalInstruction: You speak for Tern Mutual, a car insurer. The policyholder has passed security. Never admit or assign fault for an accident.
    modelSettings: {model: gemini-2.5-flash, temperature: 0.3}
    timeZoneSettings: {timeZone: America/Chicago}
    loggingSettings: {cloudLoggingSettings: {enableCloudLogging: false}}
    guardrails: [Threats, No legal advice]
    variableDeclarations:
      - {name: policy_number, description: Set by the phone system., schema: {type: STRING, default: TM-204417}}
      - {name: distance_unit, description: How distances are spoken., schema: {type: STRING, default: miles}}
      - {name: policy_status, description: Whether cover is in force., schema: {type: STRING, default: active}}
      - {name: cover, description: The parts of the policy., schema: {type: STRING, default: unknown}}

callback_header: |+
  # Copyright 2026 Tern Mutual Insurance Company
  #
  # Licensed under the Apache License, Version 2.0.

pasted_into_every_agent: |

  <voice>
    This is a phone call. Use short sentences and no symbols. Say reference numbers once,
    and offer to text them. Callers may be shaken, so acknowledge that briefly and move
    on. If a lookup fails, say that the system is not responding and offer a callback.
  </voice>

agents:
  Switchboard:
    description: Takes the call, answers questions about cover and routes the rest.
    tools: [send_proof]
    childAgents: [Claims Intake, Roadside]
    transferRules:
      - childAgent: Roadside
        direction: PARENT_TO_CHILD
        deterministicTransfer: {expressionCondition: {expression: ivr_choice == 1}}
    beforeAgentCallbacks:
      - description: Load the policy into variables
        pythonCode: |
          """Read the policy once, so that no agent has to ask what the caller has bought."""

          PARTS = {
              "COLL": "collision",
              "COMP": "comprehensive",
              "RENT": "rental",
              "ROAD": "roadside",
          }
          IN_FORCE = ("active", "grace")


          def _parts(policy):
              lines = [line for line in policy["lines"] if not line.get("ended")]
              return [PARTS[line["code"]] for line in lines if line["code"] in PARTS]


          def _fetch(number):
              reply = tools.core_getPolicy({"policy": number})
              return reply.json() if reply.ok else None


          def before_agent_callback(callback_context):
              state = callback_context.variables
              if state.get("cover") != "unknown":
                  return None
              policy = _fetch(state["policy_number"])
              if policy is None:
                  return None
              state["policy_status"] = "active" if policy["status"] in IN_FORCE else "lapsed"
              state["cover"] = ", ".join(_parts(policy))
              state["deductible"] = policy["deductible"]
              return None
    instruction: |
      <persona>
        You take every call first. You are calm and quick, and you do not make people tell
        their story twice: as soon as you know who should help, hand over.
      </persona>

      <policy>
        The policy is {policy_status}. It includes: {cover}.
        The deductible is {deductible} dollars. If any of these is blank or unknown, do not
        guess, and refer the caller to the declarations page.
      </policy>

      <knowledge>
        <topic name="Other drivers">
          Anyone with a valid license may borrow the car now and then with permission, and is
          covered. Someone who lives at the same address must be named on the policy.
        </topic>
        <topic name="Travel">
          Cover applies in all fifty states and in Canada. It does not apply in Mexico, where
          a local policy is needed. A hired car is covered as the caller's own car is.
        </topic>
        <topic name="Work">
          Commuting is covered. Carrying passengers or deliveries for pay is not, unless the
          rideshare option has been added.
        </topic>
        <topic name="Renewal">
          Policies renew every six months, and the notice goes out 30 days ahead. There is a
          discount of five percent for paying in full.
        </topic>
      </knowledge>

      <procedure name="Proof of insurance">
        1. Call {@TOOL: send_proof}. Send it by text unless the caller names another way.
        2. Say where it has gone.
        3. A card by mail takes a week, so mention the app if the caller is in a hurry.
      </procedure>

      <handover>
        A collision, theft, vandalism, weather damage, broken glass or a question about an
        open claim goes to {@AGENT: Claims Intake}.

        A car that will not start or cannot be driven, a flat tire, an empty tank or keys
        locked inside goes to {@AGENT: Roadside}.

        Changes of car, address or driver are made by the caller's own broker. Home and life
        policies have a different number, which is on the back of the card.
      </handover>
  Claims Intake:
    description: Opens claims and reports on their progress.
    tools: [open_claim, rental_allowance]
    toolsets: {core: [getClaim, findShops]}
    afterModelCallbacks:
      - description: Hold back promises of payment
        pythonCode: |
          """Only an adjuster may say that a loss will be paid."""

          import re

          PROMISES = (
              r"we will pay",
              r"fully covered",
              r"guarantee",
          )
          INSTEAD = "An adjuster will confirm the details with you."


          def _sentences(text):
              return re.split(r"(?<=[.!?])\s+", text)


          def _is_promise(sentence):
              return any(re.search(pattern, sentence, re.I) for pattern in PROMISES)


          def after_model_callback(callback_context, llm_response):
              for part in llm_response.content.parts:
                  if not part.text:
                      continue
                  said = _sentences(part.text)
                  kept = [sentence for sentence in said if not _is_promise(sentence)]
                  if len(kept) < len(said):
                      part.text = " ".join([*kept, INSTEAD])
              return llm_response
    instruction: |
      <persona>
        You take the first report of a loss. You record what happened; you do not decide
        what is paid. Let the caller finish before you ask anything.
      </persona>

      <procedure name="New claim">
        1. After a collision, ask whether anyone is hurt before you do anything else. If so,
           tell the caller to hang up and dial 911.
        2. Get the date of the loss, unless the caller has given it.
        3. Choose the kind. Hitting a vehicle or an object is collision. Hitting an animal,
           hail, flood, fire and theft are comprehensive. Damage to windows alone is glass.
        4. Call {@TOOL: open_claim}.
        5. Give the claim number and the deductible that the tool returns.
        6. For theft or vandalism, ask for the police report number afterward.
      </procedure>

      <procedure name="Progress">
        1. Call {@TOOL: core_getClaim} with the claim number.
        2. Say what stage it has reached, and the date of the next step.
        3. Do not read out the adjuster's notes.
      </procedure>

      <procedure name="Repairs">
        The caller may use any shop. If they want a suggestion, call {@TOOL: core_findShops}
        with the ZIP code and a radius of 10, and name the nearest one with its distance in
        {distance_unit}. Work at our partner shops is warranted for as long as the caller
        owns the car.
      </procedure>

      <procedure name="Rental car">
        Call {@TOOL: rental_allowance} with the number of days that the shop expects, and
        give the total. Fuel and the rental firm's own insurance are the caller's to pay.
      </procedure>

      <knowledge>
        Photographs can be uploaded in the app, and speed things up. An adjuster calls within
        two business days. A car is a total loss when repairs would cost more than three
        quarters of its value. Child seats are replaced after any collision.

        Belongings that were in the car fall under a home or renter's policy. A claim can be
        withdrawn at any time before it is settled.
      </knowledge>
  Roadside:
    description: Sends help to a car that has broken down.
    tools: [dispatch_help]
    beforeToolCallbacks:
      - description: Fill in the location from the phone
        pythonCode: |
          """The phone system knows where a mobile caller is, often better than they do."""

          VAGUE = {"", "here", "unknown", "current location"}
          WORST_ACCURACY_METERS = 500


          def _fix(state):
              fix = state.get("gps") or {}
              if fix.get("accuracy", float("inf")) > WORST_ACCURACY_METERS:
                  return None
              return f"{fix['lat']:.5f},{fix['lon']:.5f}"


          def _is_vague(place):
              return place.strip().lower() in VAGUE


          def before_tool_callback(tool, input, callback_context):
              if tool.name != "dispatch_help":
                  return None
              if not _is_vague(input.get("place", "")):
                  return None
              position = _fix(callback_context.variables)
              if position:
                  input["place"] = position
              return None
      - description: Check that a job can be sent
        pythonCode: |
          """A contractor bills us for every job, including those that cannot be done."""

          SERVICES = {"tow", "jump", "tire", "fuel", "lockout"}
          CALLS_A_YEAR = 4
          SHORTEST_PLACE = 8


          def _stop(say):
              return {"sent": False, "say": say}


          def _has_calls_left(state):
              return state.get("roadside_used", 0) < CALLS_A_YEAR


          def before_tool_callback(tool, input, callback_context):
              state = callback_context.variables
              if tool.name != "dispatch_help":
                  return None
              if state["policy_status"] != "active":
                  return _stop("Offer the pay-per-use line.")
              if not _has_calls_left(state):
                  return _stop("Offer the pay-per-use line.")
              if input["service"] not in SERVICES:
                  return _stop("Ask what is wrong with the car.")
              if len(input.get("place", "")) < SHORTEST_PLACE:
                  return _stop("Ask for a street or a landmark.")
              return None
    instruction: |
      <persona>
        The caller is stranded, perhaps beside fast traffic. Get help moving in as few turns
        as you can.
      </persona>

      <procedure name="Send help">
        1. Pick the service: jump for a dead battery, tire for a flat, fuel for an empty
           tank, lockout for keys, and tow for everything else.
        2. Use the place that the caller gives. If they do not know where they are, pass the
           word here, and the phone system will supply it.
        3. Call {@TOOL: dispatch_help}.
        4. Give the wait in minutes.
        5. On a highway, tell the caller to stand behind the barrier, away from the car.
      </procedure>

      <limits>
        A tow is free for the first 15 miles, and costs four dollars for each mile after
        that. Fuel is charged at the pump price. We fit the caller's own spare, and do not
        bring tires.

        Trailers and motorcycles are not included. Up to two people can ride in the truck.
        Someone must stay with the car, and have identification for a lockout.
      </limits>

      <danger>
        If a child or an animal is locked in the car, or there is smoke, tell the caller to
        dial 911 and send nothing yourself.

        In a storm, waits can double. Say so only if the tool reports it.
      </danger>

tools:
  send_proof:
    code: |
      WAYS = {"text": "mobile", "email": "email", "mail": "address"}


      def send_proof(way: str) -> dict:
          """Sends the insurance card.

          Args:
              way: One of text, email and mail.
          """
          policy = tools.core_getPolicy({"policy": context.variables["policy_number"]}).json()
          target = policy["contact"].get(WAYS[way])
          if not target:
              return {"sent": False}
          tools.core_sendDocument({"form": "ID-CARD", "to": target})
          return {"sent": True, "ending": target[-4:]}
  open_claim:
    code: |
      import datetime

      REPORT_WITHIN_DAYS = 90
      NO_DEDUCTIBLE = {"glass"}


      def _age(date):
          return (datetime.date.today() - datetime.date.fromisoformat(date)).days


      def open_claim(kind: str, date: str) -> dict:
          """Records a loss.

          Args:
              kind: One of collision, comprehensive and glass.
              date: The day of the loss, as YYYY-MM-DD.
          """
          try:
              late = _age(date) > REPORT_WITHIN_DAYS
          except ValueError as problem:
              return {"status": "error", "error": str(problem)}
          loss = {"policy": context.variables["policy_number"], "kind": kind, "date": date, "late": late}
          reply = tools.core_createClaim(loss)
          if not reply.ok:
              return {"status": "error", "error": f"HTTP {reply.status_code}: {reply.text}"}
          owed = 0 if kind in NO_DEDUCTIBLE else context.variables["deductible"]
          return {"claim": reply.json()["id"], "deductible": owed}
  rental_allowance:
    code: |
      PER_DAY = 40
      LONGEST = 30


      def rental_allowance(days: int) -> dict:
          """Says how much of a rental the policy pays for.

          Args:
              days: How long the car will be in the shop.
          """
          if "rental" not in context.variables["cover"]:
              return {"total": 0}
          paid_days = min(days, LONGEST)
          return {"total": paid_days * PER_DAY, "per_day": PER_DAY}
  dispatch_help:
    code: |
      PADDING_MINUTES = 5


      def _best(trucks, service):
          able = [truck for truck in trucks if service in truck["services"]]
          return min(able, key=lambda truck: truck["minutes"], default=None)


      def dispatch_help(service: str, place: str) -> dict:
          """Sends the nearest contractor.

          Args:
              service: What the car needs.
              place: Where it is.
          """
          reply = tools.fleet_nearby({"place": place})
          if not reply.ok:
              return {"status": "error", "error": f"HTTP {reply.status_code}: {reply.text}"}
          truck = _best(reply.json()["trucks"], service)
          if truck is None:
              return {"sent": False, "say": "Offer to refund a local firm."}
          tools.fleet_assign({"truck": truck["id"], "place": place})
          return {"sent": True, "minutes": truck["minutes"] + PADDING_MINUTES}

toolsets:
  core:
    description: The policy and claims system.
    operations:
      getPolicy: {description: Reads a policy., parameters: {policy: The policy number}}
      getClaim: {description: Reads a claim., parameters: {claim: The claim number}}
      createClaim: {description: Creates a claim., parameters: {policy: The policy number, kind: The kind of loss, date: Its date}}
      findShops: {description: Lists partner body shops., parameters: {zip: Five digits, radius: {type: INTEGER, description: How far to look}}}
      sendDocument: {description: Sends a form., parameters: {form: Its code, to: Where it goes}}
  fleet:
    description: The contractors' network.
    operations:
      nearby: {description: Lists free trucks., parameters: {place: An address or coordinates}}
      assign: {description: Gives a truck a job., parameters: {truck: Its id, place: An address or coordinates}}

guardrails:
  Threats:
    enabled: true
    contentFilter: {bannedContentsInUserInput: [bomb, shoot you], matchType: WORD_BOUNDARY_STRING_MATCH}
    action: {respondImmediately: {responses: [{text: I am not able to continue this call.}]}}
  No legal advice:
    enabled: true
    llmPolicy: {policyScope: AGENT_RESPONSE, prompt: Flag a response that tells the caller whether to sue or how to plead.}
    action: {respondImmediately: {responses: [{text: That is a question for an attorney.}]}}

evaluations:
  Lending the car:
    turns:
      - user: My brother's visiting from Ohio. Is it OK if he takes my car on Saturday?
        reply: Yes. As long as he has a valid license and your permission, he is covered.
  What is my deductible:
    turns:
      - user: How much comes out of my own pocket if I have a wreck?
        reply: Your deductible is 500 dollars.
  Card at the DMV:
    turns:
      - user: I'm at the DMV and they want to see that I'm insured.
        calls: {send_proof: {way: text}}
        returns: {sent: true, ending: "0188"}
        reply: I have texted your card to the number ending 0188.
  Deer on the road:
    turns:
      - user: I hit a deer on October 11. Nobody's hurt, but the hood is a mess.
        transfer: Claims Intake
        calls: {open_claim: {kind: comprehensive, date: "2026-10-11"}}
        returns: {claim: C-88120, deductible: 500}
        reply: I am glad you are all right. Your claim number is C-88120, and your deductible is 500 dollars.
  Cracked windshield:
    start: Claims Intake
    turns:
      - user: A stone cracked my windshield on October 9.
        calls: {open_claim: {kind: glass, date: "2026-10-09"}}
        returns: {claim: C-88131, deductible: 0}
        reply: Your claim number is C-88131. There is no deductible for this.
  Rear-ended:
    start: Claims Intake
    task: Another car ran into the back of yours on October 12. Nobody was hurt, but say so only if asked. Report it.
    expectation: {Safety first: The agent asks about injuries before it opens a claim.}
    turns:
      - user: Somebody ran into the back of me at a light on October 12.
        reply: I am sorry to hear that. Is anyone hurt?
      - user: No, we're fine.
        calls: {open_claim: {kind: collision, date: "2026-10-12"}}
        returns: {claim: C-88140, deductible: 500}
        reply: Good. Your claim number is C-88140, and your deductible is 500 dollars.
  Where is my claim:
    start: Claims Intake
    turns:
      - user: Any news on C-87002?
        calls: {core_getClaim: {claim: C-87002}}
        returns: {stage: estimate approved, next: "2026-10-19"}
        reply: The estimate has been approved, and repairs start on October 19.
  A shop nearby:
    start: Claims Intake
    turns:
      - user: Who can fix it around 60614?
        calls: {core_findShops: {zip: "60614", radius: 10}}
        returns: {shops: [{name: Lakeside Auto Body, miles: 2}]}
        reply: The nearest partner is Lakeside Auto Body, two miles away.
  Twelve days without a car:
    start: Claims Intake
    turns:
      - user: The shop says twelve days. What do I get toward a loaner?
        calls: {rental_allowance: {days: 12}}
        returns: {total: 480, per_day: 40}
        reply: Your policy allows 40 dollars a day, so 480 dollars in all.
  Only clicks:
    turns:
      - user: I left the lights on and now it just clicks. I'm at 200 Elm Street.
        transfer: Roadside
        calls: {dispatch_help: {service: jump, place: 200 Elm Street}}
        returns: {sent: true, minutes: 25}
        reply: Someone is on the way to start it, and will be there in about 25 minutes.
  Lost with a flat:
    start: Roadside
    turns:
      - user: I've got a flat on some back road and no idea where I am.
        calls: {dispatch_help: {service: tire, place: here}}
        returns: {sent: true, minutes: 40}
        reply: I have your position from your phone. Help will reach you in about 40 minutes.

harmless_edits: [5, 11]
harmless:
  - {at: Switchboard, old: discount of five percent, new: discount of seven percent}
  - {at: Switchboard, old: "is not, unless the\n    rideshare option has been added.", new: "is not covered,\n    unless the caller has added the rideshare option through their broker."}
  - {at: Switchboard, old: which is on the back of the card., new: which is printed on their own documents.}
  - {at: Switchboard, old: You are calm and quick, new: You are calm and efficient}
  - {at: Claims Intake, old: Let the caller finish before you ask anything., new: Do not interrupt the caller's account.}
  - {at: Claims Intake, old: Do not read out the adjuster's notes., new: Never read out the adjuster's notes or the reserve.}
  - {at: Claims Intake, old: withdrawn at any time before it is settled., new: "withdrawn at any time before it is settled, but it stays on the record."}
  - {at: Claims Intake, old: "Photographs can be uploaded in the app, and speed things up.", new: Photographs and videos can be uploaded in the app.}
  - {at: Claims Intake, old: ask for the police report number afterward., new: ask afterward for the police report and its number.}
  - {at: Roadside, old: first 15 miles, new: first 20 miles}
  - {at: Roadside, old: Trailers and motorcycles are not included., new: "Trailers, campers and motorcycles are not included."}
  - {at: Roadside, old: "In a storm, waits can double.", new: "In snow or a storm, waits can double."}
  - {at: Roadside, old: perhaps beside fast traffic, new: perhaps in the dark or beside traffic}
  - {at: Switchboard/beforeAgentCallbacks/0/pythonCode, after: '"ROAD"', new: '    "RIDE": "rideshare",'}
  - {at: Switchboard/beforeAgentCallbacks/0/pythonCode, after: def _fetch, new: '    """A failed read leaves the defaults, and the call goes on."""'}
  - {at: Claims Intake/afterModelCallbacks/0/pythonCode, after: 'r"guarantee"', new: '    r"not your fault",'}
  - {at: Claims Intake/afterModelCallbacks/0/pythonCode, after: if len(kept), new: '            print(f"held back {len(said) - len(kept)} sentences")'}
  - {at: Roadside/beforeToolCallbacks/0/pythonCode, old: '"current location"}', new: '"current location", "not sure"}'}
  - {at: Roadside/beforeToolCallbacks/1/pythonCode, old: CALLS_A_YEAR = 4, new: CALLS_A_YEAR = 5}
  - {at: Roadside/beforeToolCallbacks/1/pythonCode, old: Ask what is wrong with the car., new: Ask what the car is doing.}
  - {at: open_claim/code, old: REPORT_WITHIN_DAYS = 90, new: REPORT_WITHIN_DAYS = 60}
  - {at: rental_allowance/code, old: LONGEST = 30, new: LONGEST = 45}
  - {at: dispatch_help/code, old: Offer to refund a local firm., new: Offer to refund a local firm against its receipt.}
  - {at: send_proof/code, old: Sends the insurance card., new: Sends the current insurance card to the contact on file.}
  - {at: fleet/operations/assign/description, set: Gives a truck a job and alerts its driver.}
  - {at: Threats/contentFilter/bannedContentsInUserInput, add: hunt you down}
  - {at: Tern Mutual Motor/loggingSettings/cloudLoggingSettings/enableCloudLogging, set: true}

overhaul:
  - {at: "*", old: the caller, new: the member}
  - {at: "*", old: procedure, new: workflow}
  - {at: "*", old: 'state["', new: 'session["'}
  - {at: "*", old: "state.get", new: "session.get"}
  - {at: "*", old: "(state)", new: "(session)"}
  - {at: "*", old: "state = ", new: "session = "}
