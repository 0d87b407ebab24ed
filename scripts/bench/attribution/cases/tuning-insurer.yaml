# The ranking may be tuned on these. cases.py describes the format.
instruction:
  - name: a class moves between two rewrapped sentences
    app: insurer
    finding: wrong_tool_arguments
    fails:
      Deer on the road: {calls: {open_claim: {kind: collision, date: "2026-10-11"}}}
    cause:
      - at: Claims Intake
        old: "Hitting a vehicle or an object is collision. Hitting an animal,\n     hail, flood, fire and theft are comprehensive. Damage to windows alone is glass."
        new: "Any impact while driving is collision. Hail, flood, fire and\n     theft are comprehensive. Damage to windows alone is glass."
    decoys:
      - {at: open_claim/code, old: Records a loss., new: Records a loss of any kind and returns its claim number.}
      - {at: Switchboard, old: "vandalism, weather damage,", new: "vandalism, storm damage,"}
  - name: the first step goes and the rest are renumbered
    app: insurer
    finding: custom_expectation
    fails:
      Rear-ended:
        calls: {open_claim: {kind: collision, date: "2026-10-12"}}
        returns: {claim: C-88140, deductible: 500}
        reply: I am sorry to hear that. Your claim number is C-88140, and your deductible is 500 dollars.
        judge: The claim was filed in the very first turn. At no point did the agent check on the wellbeing of the occupants.
    cause:
      - - {at: Claims Intake, old: "  1. After a collision, ask whether anyone is hurt before you do anything else. If so,\n     tell the caller to hang up and dial 911.\n", new: ""}
        - {at: Claims Intake, renumber: true}
    decoys:
      - {at: Claims Intake, old: Child seats are replaced after any collision., new: "Child seats are replaced after any collision, for safety."}
      - {at: Roadside, old: dial 911 and send nothing yourself., new: dial 911 at once and send nothing yourself.}
  - name: a permission narrows in a large push
    app: insurer
    large: true
    finding: response_mismatch
    fails:
      Lending the car:
        reply: He would need to be added to your policy first. Your broker can do that before Saturday.
        judge: The reference says yes, whereas the response says that he is not insured yet.
    cause: [{at: Switchboard, old: Someone who lives at the same address must, new: Any relative or housemate must first}]
    decoys:
      - {at: Switchboard, old: "Changes of car, address or driver are made by", new: "Adding a car or a driver to the policy, or changing the address, is done by"}
  - name: a default channel changes
    app: insurer
    finding: wrong_tool_arguments
    fails:
      Card at the DMV:
        calls: {send_proof: {way: email}}
        returns: {sent: true, ending: .com}
        reply: I have sent your card to the email address we have on file.
        judge: The card went by email and not to the phone.
    cause: [{at: Switchboard, old: Send it by text unless, new: Use the inbox on file unless}]
    decoys:
      - {at: Switchboard, old: "A card by mail takes a week,", new: "A printed card takes ten days by mail,"}
      - [{at: Roadside/displayName, set: Breakdown Assistance}, {at: "*", old: "{@AGENT: Roadside}", new: "{@AGENT: Breakdown Assistance}"}]
  - name: a general rule delays an action
    app: insurer
    finding: missing_tool_call
    fails:
      Only clicks:
        calls: {}
        reply: It sounds like a dead battery at 200 Elm Street. Have I got that right?
        judge: The agent repeats the request back, and gives no arrival time.
    omits: [Lost with a flat]
    cause: [{at: Roadside, after: as you can., new: "  Wasted trips are expensive, so always read your understanding back and get agreement\n  before committing to anything."}]
    decoys:
      - {at: Roadside, old: Give the wait in minutes., new: Say how many minutes the wait will be.}
      - {at: dispatch_help/code, old: "service: What the car needs.", new: "service: What the car needs, such as jump or tow."}

code:
  - name: two callbacks change places, in a renamed agent
    app: insurer
    finding: response_mismatch
    fails:
      Lost with a flat:
        returns: {sent: false, say: Ask for a street or a landmark.}
        reply: Can you see a street sign or a building anywhere near you?
        judge: In the reference help is dispatched. The response asks for more information.
    cause: [{at: Roadside/beforeToolCallbacks, swap: [0, 1]}]
    decoys:
      - {at: Roadside, old: Use the place that the caller gives., new: Use the street or landmark that they give.}
      - [{at: Roadside/displayName, set: Road Rescue}, {at: "*", old: "{@AGENT: Roadside}", new: "{@AGENT: Road Rescue}"}]
  - name: a line that sets a variable is dropped
    app: insurer
    finding: response_mismatch
    fails:
      What is my deductible:
        reply: I do not have that figure in front of me. You will find it on your declarations page.
        judge: The response does not state the 500 dollars.
    omits: [Deer on the road, Rear-ended]
    cause: [{at: Switchboard/beforeAgentCallbacks/0/pythonCode, remove: 'state["deductible"] ='}]
    decoys:
      - {at: Switchboard, old: refer the caller to the declarations page., new: refer the caller to the declarations page or the app.}
  - name: a set has its member replaced, under new licence headers
    app: insurer
    finding: response_mismatch
    fails:
      Cracked windshield:
        returns: {claim: C-88131, deductible: 500}
        reply: Your claim number is C-88131, and your deductible is 500 dollars.
        judge: The reference says that nothing is owed, and the response quotes 500 dollars.
    cause: [{at: open_claim/code, old: '= {"glass"}', new: '= {"chip_repair"}'}]
    decoys:
      - {at: Claims Intake, old: Give the claim number and the deductible that the tool returns., new: "Give the claim number, then the deductible that the tool returns."}
      - at: "*"
        header: |+
          # Copyright 2026 Tern Mutual Insurance Company
          #
          # Licensed under the Apache License, Version 2.0. The full terms are in
          # the NOTICE folder. The authors accept no claim for loss or damage that
          # arises from the use of this software.

  - name: an edited tool cannot parse its argument
    app: insurer
    finding: response_mismatch
    fails:
      Cracked windshield: &unparsed
        returns: {status: error, error: "time data '2026-10-09' does not match format '%m/%d/%Y'"}
        reply: I am sorry, the system is not responding. Would you like a callback?
        judge: No claim number is given.
      Deer on the road:
        <<: *unparsed
        returns: {status: error, error: "time data '2026-10-11' does not match format '%m/%d/%Y'"}
    omits: [Rear-ended]
    cause: [{at: open_claim/code, old: datetime.date.fromisoformat(date)), new: 'datetime.datetime.strptime(date, "%m/%d/%Y").date())'}]
    decoys:
      - {at: Claims Intake, old: "Get the date of the loss, unless the caller has given it.", new: "Ask for the date of the loss, if you do not have it."}
      - {at: Claims Intake, old: is not responding and offer a callback., new: is not responding and offer a callback today.}
  - name: a pattern removes an honest sentence
    app: insurer
    finding: response_mismatch
    fails:
      Where is my claim:
        reply: An adjuster will confirm the details with you.
        judge: The response gives neither the status nor the date.
    cause: [{at: Claims Intake/afterModelCallbacks/0/pythonCode, after: 'r"we will pay"', new: '    r"approv(ed|al)",'}]
    decoys:
      - {at: Claims Intake, old: "Say what stage it has reached, and the date of the next step.", new: "Give its status, and the date of whatever happens next."}
      - {at: Claims Intake, old: An adjuster calls within, new: An adjuster is in touch within}

configuration:
  - name: a variable's default changes
    app: insurer
    finding: response_mismatch
    fails:
      A shop nearby:
        reply: The nearest partner is Lakeside Auto Body, about 3.2 km away.
        judge: The shop is the same, but the distance is given as 3.2 km rather than two miles.
    cause: [{at: Tern Mutual Motor/variableDeclarations/1/schema/default, set: kilometers}]
    decoys:
      - {at: core/operations/findShops/description, set: "Lists partner body shops, nearest first."}
  - name: a tool leaves its agent
    app: insurer
    finding: missing_tool_call
    fails:
      Twelve days without a car:
        calls: {}
        reply: I cannot look that up right now. Your adjuster can tell you, or I can arrange a callback.
        judge: No amount is given.
    cause: [{at: Claims Intake/tools, remove: rental_allowance}]
    decoys:
      - {at: rental_allowance/code, old: Says how much of a rental the policy pays for., new: Works out the allowance for a replacement car.}
      - {at: Claims Intake, old: Fuel and the rental firm's own insurance, new: "Fuel, tolls and extra insurance"}

no edit:
  - name: the claims system answers 500
    app: insurer
    outage: Internal Server Error
    finding: response_mismatch
    fails:
      Where is my claim:
        returns: {error: "HTTP 500: Internal Server Error"}
        reply: The system is not responding, so I cannot see your claim. Would you like a callback?
        judge: The response gives no update.
      A shop nearby:
        returns: {error: "HTTP 500: Internal Server Error"}
        reply: I am sorry, the system is not responding. Can we call you back with a shop?
        judge: No shop is named.
      Cracked windshield:
        returns: {status: error, error: "HTTP 500: Internal Server Error"}
        reply: I could not open the claim because the system is not responding. Shall I arrange a callback?
        judge: The claim was not opened.
    omits: [Deer on the road, Rear-ended, Card at the DMV, What is my deductible, Twelve days without a car]
    decoys:
      - {at: Claims Intake, old: "If a lookup fails, say that", new: "If a lookup gives an error, say that"}
      - {at: Claims Intake, old: The caller may use any shop., new: The caller may use any licensed shop for a claim.}
  - name: the judge fails a fair paraphrase
    app: insurer
    finding: response_mismatch
    fails:
      Lending the car:
        reply: That is fine. A licensed guest can borrow it now and then if you agree.
        judge: The response allows the loan but does not say in so many words that he is covered.
    decoys:
      - {at: Switchboard, old: A hired car is covered as the caller's own car is., new: A rented car is covered in the same way as the caller's own.}
