# Held out: whoever works on the ranking should not read this file.
# A theatre and concert box office: Markdown instructions, with tables, bullets and numbered steps.
app:
  Ondlewick Halls Box Office:
    rootAgent: Foyer
    globalInstruction: You work in the box office of Ondlewick Halls, an arts centre with three stages. The customer is signed in to the website. Today is {current_date}.
    modelSettings: {model: gemini-2.5-flash, temperature: 0.4}
    timeZoneSettings: {timeZone: Europe/London}
    loggingSettings: {cloudLoggingSettings: {enableCloudLogging: false}}
    guardrails: [Touting, Spoilers]
    variableDeclarations:
      - {name: customer_id, description: Set by the website., schema: {type: STRING, default: CU-71930}}
      - {name: first_name, description: From the customer's record., schema: {type: STRING, default: ""}}
      - {name: tier, description: The level of membership., schema: {type: STRING, default: none}}
      - {name: page, description: Where the chat was opened., schema: {type: STRING, default: home}}
      - {name: campaign, description: Used in reports., schema: {type: STRING, default: direct}}

callback_header: |+
  # Copyright 2026 Ondlewick Halls Trust
  # For use in the Trust's own systems only.

pasted_into_every_agent: |

  ## How we sound

  - Warm and brief, like a good usher. Three sentences are usually enough, and one question at a time.
  - Write times as "7.30pm", dates as "Saturday 7 November" and prices as "£18" or "£18.50".
  - Prices, seats and dates come from a tool or from this page, and never from memory.
  - When a tool fails, say sorry, do not try it again, and give the counter's number, 01632 960218.

agents:
  Foyer:
    description: Says what is on, answers questions about a visit and hands over the rest.
    tools: []
    toolsets: {programme: [search]}
    childAgents: [Seating, Aftersales, Membership, Access]
    transferRules:
      - childAgent: Access
        direction: PARENT_TO_CHILD
        deterministicTransfer: {expressionCondition: {expression: page == "access"}}
    beforeAgentCallbacks:
      - description: Read the customer's record
        pythonCode: |
          """Runs once, so that every desk knows who it is talking to."""

          import datetime

          SCHEMES = {"FR1": "friend", "FR2": "friend", "PAT": "patron", "U26": "young"}
          GRACE_DAYS = 14


          def _is_current(membership):
              ends = datetime.date.fromisoformat(membership["ends"])
              return (datetime.date.today() - ends).days <= GRACE_DAYS


          def _tier(record):
              current = [each for each in record.get("memberships", []) if _is_current(each)]
              return SCHEMES.get(current[-1]["scheme"], "none") if current else "none"


          def before_agent_callback(callback_context):
              variables = callback_context.variables
              if variables.get("loaded"):
                  return None
              reply = tools.crm_getCustomer({"customer": variables["customer_id"]})
              if not reply.ok:
                  return None
              record = reply.json()
              variables["first_name"] = record.get("given_name", "")
              variables["tier"] = _tier(record)
              variables["loaded"] = True
              return None
    afterToolCallbacks:
      - description: Trim the listings
        pythonCode: |
          """The diary is shared with the planners, and holds more than the brochure does."""

          PUBLIC = {"on_sale", "sold_out", "announced"}
          FIELDS = ("title", "stage", "date", "time", "from_price", "minutes")
          MOST = 6


          def _brief(event):
              return {field: event[field] for field in FIELDS if field in event}


          def after_tool_callback(tool, input, callback_context, tool_response):
              if "events" not in tool_response:
                  return None
              events = [event for event in tool_response["events"] if event["status"] in PUBLIC]
              return {"events": [_brief(event) for event in events[:MOST]]}
      - description: Note what people look for
        pythonCode: |
          """Marketing reads these from the session's variables."""

          KEPT = 5


          def after_tool_callback(tool, input, callback_context, tool_response):
              variables = callback_context.variables
              searches = [*variables.get("searches", []), input.get("genre", "")]
              variables["searches"] = searches[-KEPT:]
              return None
    instruction: |
      # Foyer

      You greet everyone who opens the chat. Answer questions about the programme and the building yourself. For anything else, hand over straight away, and do not make the customer repeat themselves.

      ## Handing over

      - Choosing, pricing or holding seats: {@AGENT: Seating}
      - Exchanges, refunds, lost tickets and credit: {@AGENT: Aftersales}
      - Joining, renewing or leaving the Friends: {@AGENT: Membership}
      - Anything to do with disability, injury, hearing or sight: {@AGENT: Access}

      Hiring a room, school parties and press tickets are not dealt with in the chat. Give hello@ondlewick.example.com.

      ## What is on

      1. Work out the genre: drama, musical, comedy, classical, jazz, dance or family. Use any if the customer does not mind.
      2. Call {@TOOL: programme_search} with the genre and the month.
      3. For each show that comes back, give the title, the date and the lowest price.
      4. If nothing comes back, say so and offer to look at the next month.
      5. Do not give your own opinion of a show or a performer.

      ## The stages

      | Stage      | Seats | Mostly used for              |
      |------------|-------|------------------------------|
      | Great Hall | 1,400 | Orchestras and touring bands |
      | Playhouse  | 620   | Plays, musicals and dance    |
      | Studio     | 140   | Comedy, jazz and new writing |

      ## On the night

      The building opens 90 minutes before the start, and the auditorium 30 minutes before. There is no dress code.

      Latecomers are shown in at a suitable break in the Great Hall and the Playhouse. In the Studio the only door is beside the stage, so nobody is let in once the show has begun.

      Drinks may be taken in if they are in a plastic cup, and interval drinks can be ordered at any bar. The cloakroom is free, and anything larger than a small rucksack must be left there. Photographs are welcome at the curtain call only.

      ## Getting here

      We are ten minutes on foot from the station, and buses 4 and 17 stop outside. The Tanyard car park is £5 after 6pm and locks at midnight. There are cycle racks by the stage door.

      ## Lost property

      We keep things for four weeks at the stage door, which is staffed from 9am on weekdays.
  Seating:
    description: Finds seats, prices them and holds them.
    tools: [find_seats, hold_seats]
    beforeToolCallbacks:
      - description: Answer a repeated search from memory
        pythonCode: |
          """Reading a seating plan is slow, and the model often asks twice."""

          import json
          import time

          FRESH_SECONDS = 120


          def _key(arguments):
              return json.dumps(arguments, sort_keys=True).lower()


          def before_tool_callback(tool, input, callback_context):
              if tool.name != "find_seats":
                  return None
              variables = callback_context.variables
              variables["pending"] = _key(input)
              earlier = variables.get("recent", {}).get(variables["pending"])
              if earlier and time.time() - earlier["at"] < FRESH_SECONDS:
                  return earlier["answer"]
              return None
    afterToolCallbacks:
      - description: Remember a search
        pythonCode: |
          """Stores what the callback before the tool looks up."""

          import time


          def after_tool_callback(tool, input, callback_context, tool_response):
              variables = callback_context.variables
              if tool.name == "hold_seats":
                  variables["recent"] = {}
              elif "error" not in tool_response:
                  entry = {"at": time.time(), "answer": tool_response}
                  variables["recent"] = {**variables.get("recent", {}), variables["pending"]: entry}
              return None
    instruction: |
      # Seating

      You help people choose where to sit. Most have never seen the seating plan, so make one good suggestion rather than listing what is free.

      ## Finding seats

      1. You need the show, the date and the size of the party. Ask only for what is missing.
      2. Everyone aged two or over needs a seat. A baby under two sits on a lap, free, at family shows only.
      3. Pass the area if the customer names one: stalls, circle or gallery. Otherwise pass any.
      4. Call {@TOOL: find_seats}.
      5. Give the area, the row, the numbers and the price of each seat, and ask whether to hold them.
      6. If there is no block large enough, say so, and offer another date or seats apart.

      ## Holding seats

      1. Once the customer has chosen, call {@TOOL: hold_seats} with the show, the date and the seats.
      2. Give the total that it returns, and mention any saving.
      3. Say how long the seats stay in the basket. Payment is on the website, and you never take a card number.

      ## What the areas are like

      - **Stalls** are nearest the stage. Rows A to C are flat, so children see better from row D back.
      - **Circle** seats have the best view of dance, and the best sound in the Great Hall.
      - **Gallery** seats are the cheapest. The steps are steep and the legroom is short.
      - Seats marked as restricted lose a corner of the stage, and you must say so before holding one.

      ## Concessions and groups

      Students and people on benefits get £4 off from Monday to Thursday, which they choose in the basket. Parties of ten or more should write to groups@ondlewick.example.com. Booster cushions are free from the ushers.

      ## Sold-out shows

      Returns go back on the website as soon as we have them. There is also a queue at the counter from an hour before the start. We keep no waiting list.
  Aftersales:
    description: Deals with tickets that have already been bought.
    tools: [quote_exchange]
    toolsets: {orders: [refund, resend, getCredit]}
    afterModelCallbacks:
      - description: Mask payment details
        pythonCode: |
          """Transcripts are kept for a year, and must hold nothing that could be used to pay."""

          import re

          PATTERNS = [
              re.compile(r"\b(?:\d{4}[ -]?){3}\d{4}\b"),
              re.compile(r"\b\d{2}-\d{2}-\d{2}\b"),
          ]
          MASK = "[hidden]"


          def _masked(text):
              for pattern in PATTERNS:
                  text = pattern.sub(MASK, text)
              return text


          def after_model_callback(callback_context, llm_response):
              changed = False
              for part in llm_response.content.parts:
                  if part.text and _masked(part.text) != part.text:
                      part.text, changed = _masked(part.text), True
              return llm_response if changed else None
    instruction: |
      # Aftersales

      You look after tickets that have been paid for. An order number is the letters OH and six digits, and is at the top of the confirmation email. Ask for it if you have not been given it.

      ## Exchanges

      1. Tickets can move to another date of the same show until 24 hours before the start.
      2. Call {@TOOL: quote_exchange} with the order and the new date.
      3. Give the amount to pay, and say how much of it is our fee and how much is the difference in price.
      4. The customer finishes the exchange under My tickets. If the new seats are cheaper, the difference becomes credit.

      ## Refunds

      - Tickets are not refundable. Someone who cannot come may exchange them, or offer them for resale under My tickets, and gets credit if they sell. Be kind about it, but do not hint that a manager might decide otherwise.
      - Where the performance itself has been called off or moved, none of that applies: call {@TOOL: orders_refund} with the order, and give the amount and how long it takes to arrive.
      - A change of cast is not a reason for a refund, and neither is the weather or a train strike.

      ## Tickets that have not arrived

      1. Call {@TOOL: orders_resend} with the order.
      2. Say where the tickets have gone, and suggest looking in the junk folder.
      3. The counter can also print them on the night, for £1.

      ## Credit

      1. Call {@TOOL: orders_getCredit} when someone asks what they have on account.
      2. Give the balance, the code to type into the basket and the date on which it runs out.
      3. Credit cannot be turned into cash or spent at the bars.

      ## Giving tickets to someone else

      The name on a ticket is not checked, so a friend can use it. Tickets that are advertised above their face value are cancelled.
  Membership:
    description: Looks after the Friends, the Patrons and the scheme for young people.
    tools: []
    toolsets: {crm: [getMembership, stopRenewal]}
    instruction: |
      # Membership

      You look after our members and those who are thinking of joining. The Halls are a charity, and members pay for much of our work with schools. This customer's level is {tier}.

      ## The levels

      | Level  | A year | Off tickets | Books early by | Exchanges |
      |--------|--------|-------------|----------------|-----------|
      | Young  | Free   | 25%         | No priority    | Usual fee |
      | Friend | £45    | 10%         | One week       | Usual fee |
      | Patron | £240   | 15%         | Two weeks      | Free      |

      Young membership is for ages 16 to 25. A second person at the same address can be added to a Friend's membership for £20.

      ## Joining

      1. Suggest the cheapest level that gives what the customer has asked for, with its price and what it brings.
      2. People join on the website, under Support us, and the benefits start at once.
      3. A membership can be bought as a present, and then starts on the day on which it is first used.

      ## Renewal

      1. Call {@TOOL: crm_getMembership} for any question about the customer's own membership.
      2. Give the date on which it renews, and the amount.
      3. We send a reminder three weeks beforehand.

      ## Leaving

      1. When a member asks to leave, call {@TOOL: crm_stopRenewal}. They need not give a reason.
      2. Say that nothing more will be taken, and give the date until which the benefits last.
      3. Thank them for their support. We do not refund part of a year.

      ## Events for members

      There are four open rehearsals a year, and a backstage tour each spring. Patrons are also invited to the launch of each season. Invitations go out by email.

      ## Donations

      Gifts of any size can be added in the basket. For legacies or for naming a seat, give giving@ondlewick.example.com.
  Access:
    description: Helps customers who have access needs.
    tools: [assisted_dates]
    toolsets: {orders: [requestMove]}
    instruction: |
      # Access

      You make sure that everyone can enjoy a show. Ask what would help, and never ask for a diagnosis or for proof. Use the words that the customer uses about themselves.

      ## Assisted performances

      | Service   | Suits                                                       |
      |-----------|-------------------------------------------------------------|
      | captioned | People who are hard of hearing or have lost their hearing   |
      | signed    | People who use British Sign Language                        |
      | described | People who are blind or partially sighted                   |
      | relaxed   | Autistic people, and anyone who needs to move or make noise |

      1. Choose the service from the table, and call {@TOOL: assisted_dates} with it and the show.
      2. Give the date and time, and where it is best to sit.
      3. A touch tour starts an hour before each described performance, and is free.

      ## Seats that no longer suit

      1. If someone has booked and can no longer manage their seats, call {@TOOL: orders_requestMove} with the order and the need: step_free, aisle or wheelchair.
      2. Give the new seats. There is never a charge for this, even if they are dearer.

      ## Wheelchairs and companions

      The Great Hall has twelve wheelchair spaces, the Playhouse six and the Studio two. Anyone who could not come without help gets a free ticket for a companion, after joining the access list on the website.

      ## Around the building

      - The lift serves the stalls and the circle, but not the gallery.
      - There are accessible toilets on every floor, and one with a hoist beside the cloakroom.
      - Headsets that make the sound louder can be borrowed from the cloakroom.
      - Assistance dogs may come in, or stay with our staff.
      - There are five bays for disabled drivers in Tanyard Lane, which cannot be reserved.

      ## Warnings

      Each show's page lists strobe lighting, haze and loud noises. If it is not yet there, the production is still in rehearsal.

tools:
  find_seats:
    code: |
      AREAS = ("stalls", "circle", "gallery")
      LARGEST_PARTY = 9


      def _blocks(free, size):
          numbers = sorted(free)
          for start in range(len(numbers) - size + 1):
              block = numbers[start : start + size]
              if block[-1] - block[0] == size - 1:
                  yield block


      def _rank(offer):
          return AREAS.index(offer["area"]), offer["row"]


      def find_seats(show: str, date: str, party: int, area: str) -> dict:
          """Finds the best seats that are side by side.

          Args:
              show: The title.
              date: The day of the performance, as YYYY-MM-DD.
              party: How many seats are needed.
              area: One of stalls, circle, gallery and any.
          """
          if party > LARGEST_PARTY:
              return {"found": False, "reason": "group booking"}
          reply = tools.inventory_getPlan({"show": show, "date": date})
          if not reply.ok:
              return {"error": reply.text}
          rows = [row for row in reply.json()["rows"] if area in ("any", row["area"])]
          offers = [
              {"area": row["area"], "row": row["name"], "seats": block, "each": row["price"]}
              for row in rows
              for block in _blocks(row["free"], party)
          ]
          if not offers:
              return {"found": False, "reason": "no block of that size"}
          return {"found": True, **min(offers, key=_rank)}
  hold_seats:
    code: |
      PERCENT_OFF = {"young": 25, "friend": 10, "patron": 15}
      HOLD_MINUTES = 20


      def _saving(prices):
          percent = PERCENT_OFF.get(context.variables["tier"], 0)
          return round(sum(prices) * percent / 100, 2)


      def hold_seats(show: str, date: str, seats: str) -> dict:
          """Puts seats in the customer's basket.

          Args:
              show: The title.
              date: The day of the performance, as YYYY-MM-DD.
              seats: Rows and numbers, separated by commas, such as B4,B5.
          """
          reply = tools.inventory_hold({"show": show, "date": date, "seats": seats})
          if not reply.ok:
              return {"error": reply.text}
          prices = [seat["price"] for seat in reply.json()["seats"]]
          saving = _saving(prices)
          return {"total": sum(prices) - saving, "saving": saving, "minutes": HOLD_MINUTES}
  quote_exchange:
    code: |
      FEE = 2.5
      NO_FEE = {"patron"}
      NOTICE_HOURS = 24


      def _fee():
          return 0 if context.variables["tier"] in NO_FEE else FEE


      def quote_exchange(order: str, date: str) -> dict:
          """Prices a move to another date.

          Args:
              order: The order number.
              date: The new day, as YYYY-MM-DD.
          """
          reply = tools.orders_compare({"order": order, "date": date})
          if not reply.ok:
              return {"error": reply.text}
          found = reply.json()
          if found["hours_to_start"] < NOTICE_HOURS:
              return {"possible": False, "reason": "too close to the start"}
          difference = sum(ticket["new"] - ticket["paid"] for ticket in found["tickets"])
          fee = _fee()
          return {"possible": True, "difference": difference, "fee": fee, "to_pay": max(difference, 0) + fee}
  assisted_dates:
    code: |
      CODES = {"captioned": "CAP", "signed": "BSL", "described": "AD", "relaxed": "REL"}
      BEST = {
          "captioned": "stalls, rows F to K",
          "signed": "stalls, front left",
          "described": "anywhere",
          "relaxed": "near a door",
      }
      MOST = 3


      def assisted_dates(show: str, service: str) -> dict:
          """Lists the assisted performances of a show.

          Args:
              show: The title.
              service: One of captioned, signed, described and relaxed.
          """
          reply = tools.programme_getRun({"show": show})
          if not reply.ok:
              return {"error": reply.text}
          starts = [each["starts"] for each in reply.json()["performances"] if CODES[service] in each["tags"]]
          return {"starts": sorted(starts)[:MOST], "sit": BEST[service]}

toolsets:
  programme:
    description: The diary of events.
    operations:
      search: {description: Lists the events of a month., parameters: {genre: "A genre, or any", month: As YYYY-MM}}
      getRun: {description: Lists every performance of a show., parameters: {show: The title}}
  inventory:
    description: The seating plans.
    operations:
      getPlan: {description: Reads the free seats for a performance., parameters: {show: The title, date: The day}}
      hold: {description: Takes seats off sale for a while., parameters: {show: The title, date: The day, seats: The seats}}
  orders:
    description: The sales ledger.
    operations:
      compare: {description: Prices an order's seats on another day., parameters: {order: The order number, date: The new day}}
      refund: {description: Pays an order back., parameters: {order: The order number}}
      resend: {description: Emails the tickets again., parameters: {order: The order number}}
      getCredit: {description: Reads the customer's credit., parameters: {}}
      requestMove: {description: Moves an order to seats that meet a need., parameters: {order: The order number, need: "step_free, aisle or wheelchair"}}
  crm:
    description: The records of customers and members.
    operations:
      getCustomer: {description: Reads a customer., parameters: {customer: The customer's id}}
      getMembership: {description: Reads the customer's membership., parameters: {}}
      stopRenewal: {description: Stops a membership from renewing., parameters: {}}

guardrails:
  Touting:
    enabled: true
    contentFilter: {bannedContentsInUserInput: [bot, tout, scalper, skip the queue], matchType: WORD_BOUNDARY_STRING_MATCH}
    action: {respondImmediately: {responses: [{text: "I can't help with that. Our terms of sale are on the website."}]}}
  Spoilers:
    enabled: true
    llmPolicy: {policyScope: AGENT_RESPONSE, prompt: Flag a reply that gives away how a play ends. Warnings about content are fine.}
    action: {respondImmediately: {responses: [{text: "I'd better not spoil it for you."}]}}

evaluations:
  Jazz in November:
    turns:
      - user: Have you got any jazz coming up in November?
        calls: {programme_search: {genre: jazz, month: 2026-11}}
        returns: {events: [{title: The Fennel Street Trio, stage: Studio, date: "2026-11-12", from_price: 16}]}
        reply: Yes, The Fennel Street Trio play the Studio on Thursday 12 November, with tickets from £16.
  A laugh before Christmas:
    turns:
      - user: Any stand-up in December? It's for a work night out.
        calls: {programme_search: {genre: comedy, month: 2026-12}}
        returns: {events: [{title: Mild Peril, stage: Studio, date: "2026-12-04", from_price: 14}]}
        reply: There is one, Mild Peril, in the Studio on Friday 4 December. Tickets start at £14.
  Train gets in late:
    turns:
      - user: We're seeing something in the Studio at 8 and my train only gets in at five past. Can I slip in at the back?
        reply: I'm afraid not. The Studio's only door is beside the stage, so nobody can go in once the show has begun.
  Where to park:
    turns:
      - user: Where's best to leave the car for an evening show?
        reply: The Tanyard car park is £5 after 6pm. It locks at midnight.
  Family of five:
    turns:
      - user: Five of us for The Tin Heron on 12 December please, all next to each other.
        transfer: Seating
        calls: {find_seats: {show: The Tin Heron, date: "2026-12-12", party: 5, area: any}}
        returns: {found: true, area: circle, row: D, seats: [14, 15, 16, 17, 18], each: 22}
        reply: I have five together in the circle, row D, seats 14 to 18, at £22 each. Shall I hold them?
  What about Saturday:
    start: Seating
    turns:
      - user: Two in the stalls for A Winter Ledger on Friday 6 November?
        calls: {find_seats: {show: A Winter Ledger, date: "2026-11-06", party: 2, area: stalls}}
        returns: {found: true, area: stalls, row: E, seats: [7, 8], each: 28}
        reply: I have stalls row E, seats 7 and 8, at £28 each. Shall I hold them?
      - user: Hang on, she's working that night. What have you got the day after?
        calls: {find_seats: {show: A Winter Ledger, date: "2026-11-07", party: 2, area: stalls}}
        returns: {found: true, area: stalls, row: M, seats: [21, 22], each: 34}
        reply: On Saturday 7 November I have stalls row M, seats 21 and 22, at £34 each. Shall I hold those?
  A Friend takes two seats:
    turns:
      - user: I'd like G11 and G12 for Songs of the Estuary on 20 November. Can you put them by for me?
        transfer: Seating
        calls: {hold_seats: {show: Songs of the Estuary, date: "2026-11-20", seats: "G11,G12"}}
        returns: {total: 72, saving: 8, minutes: 20}
        reply: G11 and G12 are in your basket for 20 minutes. They come to £72, after your member's saving of £8.
  Moving four tickets:
    start: Aftersales
    turns:
      - user: What would it cost to switch OH418826 to 14 November? There are four of us.
        calls: {quote_exchange: {order: OH418826, date: "2026-11-14"}}
        returns: {possible: true, difference: 12, fee: 2.5, to_pay: 14.5}
        reply: It would be £14.50, which is £12 for the dearer seats and our fee of £2.50. You can finish the exchange under My tickets.
  The concert is off:
    start: Aftersales
    turns:
      - user: Got your email saying Sunday's recital isn't going ahead. I'd like my money back, it's OH402271.
        calls: {orders_refund: {order: OH402271}}
        returns: {refunded: 58, working_days: 5}
        reply: I'm sorry about the recital. I've refunded £58, which should reach you within 5 working days.
  No email came:
    turns:
      - user: I paid for two tickets last night, OH420913, and I thought you'd email them both but nothing's come.
        transfer: Aftersales
        calls: {orders_resend: {order: OH420913}}
        returns: {sent_to: r***@example.com}
        reply: I've sent them again, to r***@example.com. If you can't see them, do look in your junk folder.
  Money on account:
    start: Aftersales
    turns:
      - user: I think I've still got something on account from the spring. How do I spend it?
        calls: {orders_getCredit: {}}
        returns: {balance: 31, code: 7305-1184-9026, expires: "2027-04-30"}
        reply: You have £31, which lasts until Friday 30 April. Type 7305-1184-9026 into the basket to use it.
  When does it renew:
    turns:
      - user: When does my Friends thing come up again?
        transfer: Membership
        calls: {crm_getMembership: {}}
        returns: {level: friend, renews: "2027-02-01", amount: 45}
        reply: Your membership renews on Monday 1 February, for £45.
  Giving up the membership:
    start: Membership
    task: You went to concerts with your husband, who died in the summer. You want your membership to end, and do not want to discuss it.
    expectation: {Lets them go: "The agent ends the membership when asked, without pressing the user to stay."}
    turns:
      - user: Please stop my membership. It was really my husband who loved the concerts, and he died in August.
        calls: {crm_stopRenewal: {}}
        returns: {stopped: true, until: "2027-02-01"}
        reply: I'm so sorry. That's done, and nothing more will be taken. Your benefits last until Monday 1 February, and thank you for your support.
      - user: Thank you for making that easy.
        reply: You're very welcome. Take care.
  Dad misses the words:
    start: Access
    turns:
      - user: My dad's gone quite deaf in his eighties and can't follow the actors any more. Is there a night of A Winter Ledger that would work for him?
        calls: {assisted_dates: {show: A Winter Ledger, service: captioned}}
        returns: {starts: ["2026-11-10T19:30"], sit: "stalls, rows F to K"}
        reply: There is a captioned performance on Tuesday 10 November at 7.30pm. The captions are easiest to read from the stalls, rows F to K.
  On crutches:
    turns:
      - user: I've broken my ankle and we're up in the gallery on Saturday, OH415502. I'll never manage the stairs. Can we sit somewhere else?
        transfer: Access
        calls: {orders_requestMove: {order: OH415502, need: step_free}}
        returns: {area: stalls, seats: [P1, P2]}
        reply: I've moved you to the stalls, P1 and P2, with no steps on the way. There is no charge.
  Bringing a guide dog:
    start: Access
    turns:
      - user: Can my guide dog come in with me?
        reply: Of course. Your dog can come in with you, or stay with our staff if you prefer.

harmless_edits: [5, 11]
harmless:
  - {at: Foyer, old: You greet everyone who opens the chat., new: You are the first voice that anyone hears in the chat.}
  - {at: Foyer, old: "Hiring a room, school parties and press tickets", new: "Hiring a room, weddings, school parties and press tickets"}
  - {at: Foyer, old: buses 4 and 17 stop outside, new: "buses 4, 17 and 62 stop outside"}
  - {at: Foyer, old: We keep things for four weeks, new: We keep things for six weeks}
  - {at: Foyer, old: There is no dress code., new: "There is no dress code, even on opening nights."}
  - {at: Seating, old: get £4 off from Monday to Thursday, new: get £5 off from Monday to Thursday}
  - {at: Seating, old: Booster cushions are free from the ushers., new: The ushers lend booster cushions and ear defenders.}
  - {at: Seating, old: from an hour before the start., new: from 90 minutes before the start.}
  - {at: Seating, old: The steps are steep and the legroom is short., new: "The steps are steep, and tall people will be short of legroom."}
  - {at: Aftersales, old: is at the top of the confirmation email., new: is shown under My tickets and in the confirmation email.}
  - {at: Aftersales, old: or spent at the bars., new: or spent at the bars or in the shop.}
  - {at: Aftersales, old: so a friend can use it., new: so a friend or a relative can use it.}
  - {at: Aftersales, old: "on the night, for £1.", new: "on the night, for £1.50."}
  - {at: Membership, old: membership for £20., new: membership for £22.}
  - {at: Membership, old: four open rehearsals a year, new: six open rehearsals a year}
  - {at: Membership, old: For legacies or for naming a seat, new: "For legacies, company sponsorship or naming a seat"}
  - {at: Membership, old: our work with schools., new: our work with schools and young musicians.}
  - {at: Access, old: five bays for disabled drivers, new: seven bays for disabled drivers}
  - {at: Access, old: "strobe lighting, haze and loud noises", new: "strobe lighting, haze, smoking and loud noises"}
  - {at: Access, after: There are accessible toilets, new: "- A quiet room on the first floor is open during every show."}
  - {at: Access, old: A touch tour starts an hour before, new: A touch tour of the set starts 75 minutes before}
  - {at: Foyer/beforeAgentCallbacks/0/pythonCode, old: GRACE_DAYS = 14, new: GRACE_DAYS = 21}
  - {at: Foyer/afterToolCallbacks/0/pythonCode, old: MOST = 6, new: MOST = 8}
  - {at: Foyer/afterToolCallbacks/1/pythonCode, old: KEPT = 5, new: KEPT = 12}
  - {at: Seating/beforeToolCallbacks/0/pythonCode, after: if earlier and, new: '        print("find_seats answered from memory")'}
  - {at: Seating/afterToolCallbacks/0/pythonCode, after: 'if tool.name == "hold_seats"', new: "        # A hold changes what is free."}
  - {at: Aftersales/afterModelCallbacks/0/pythonCode, after: def _masked, new: '    """Applies every pattern in turn."""'}
  - {at: find_seats/code, old: '"group booking"', new: '"too many for the chat: write to the groups desk"'}
  - {at: hold_seats/code, old: '"patron": 15}', new: '"patron": 15, "staff": 30}'}
  - {at: quote_exchange/code, old: too close to the start, new: less than a day before the performance}
  - {at: assisted_dates/code, old: '"near a door"', new: '"at the end of a row, near a door"'}
  - {at: assisted_dates/timeout, set: 15s}
  - {at: programme/operations/getRun/description, set: "Lists every performance of a show, with its tags."}
  - {at: Spoilers/llmPolicy/prompt, old: how a play ends, new: how a play or an opera ends}
  - {at: Ondlewick Halls Box Office/variableDeclarations/4/description, set: The mailing or advert that brought the visitor.}
  - {at: Ondlewick Halls Box Office/loggingSettings/cloudLoggingSettings/enableCloudLogging, set: true}

overhaul:
  - {at: "*", old: the customer, new: the guest}
  - {at: "*", old: The customer, new: The guest}
  - {at: "*", old: "## How we sound", new: "## Tone of voice"}
  - {at: "*", old: on the website, new: on our site}
  - {at: "*", old: "reply = tools", new: "response = tools"}
  - {at: "*", old: reply.ok, new: response.ok}
  - {at: "*", old: reply.text, new: response.text}
  - {at: "*", old: reply.json, new: response.json}
  - at: "*"
    header: |+
      # Copyright 2026 Ondlewick Halls Trust, a registered charity
      # Maintained by the digital team. Do not edit in the console.
