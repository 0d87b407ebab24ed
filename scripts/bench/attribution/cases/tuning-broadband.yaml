# cases.py describes the format.
instruction:
  - name: a step is inserted and the rest are renumbered
    app: broadband
    finding: missing_tool_call
    fails:
      dead_line_visit:
        calls: {}
        reply: Sorry to hear that. Could you switch the hub off at the wall, wait half a minute and switch it on again?
        judge: The reference identifies a fault and offers a visit. The response only gives a troubleshooting step.
    cause:
      - - {at: faults_agent, after: it should be fixed. Do nothing else., new: "2. Before any remote check, have them power-cycle the equipment and report\n   back."}
        - {at: faults_agent, renumber: true}
    decoys:
      - {at: faults_agent, old: "Steady red: it has no signal from the street.", new: "Steady red light: no signal from the street, which usually needs an engineer."}
      - {at: test_line/code, old: Tests the line from the exchange to the hub., new: Tests the line from the exchange to the hub. It takes a few seconds.}
  - name: a rewrapped paragraph loses a condition
    app: broadband
    finding: wrong_tool_arguments
    fails:
      restart_hub:
        calls: {network_rebootHub: {mode: factory}}
        reply: I'm resetting your hub now. It takes about five minutes, and you will need to set up your Wi-Fi name again.
    cause:
      - at: faults_agent
        old: "with the\nmode soft, and say that it takes about five minutes. The mode factory wipes the\ncustomer's own settings, and is only for those who ask for that by name."
        new: "with\nthe mode that best matches their wording, and say that it takes about five\nminutes. The mode factory wipes the customer's own settings."
    decoys:
      - {at: network/operations/rebootHub/description, set: Restarts the customer's hub remotely.}
      - {at: faults_agent, old: offer to restart the hub., new: offer a soft restart of the hub.}
  - name: a step is lost in a large push
    app: broadband
    large: true
    finding: milestone_not_reached
    fails:
      switching_away:
        turn: 2
        reply: No, your new provider will close the account for you.
        then: {user: "So that's really everything?", reply: "Yes, that is all."}
        milestone: 2
        judge: The user asked twice about remaining obligations and was never told to return the router.
    cause: [[{at: billing_agent, remove: must be posted back}, {at: billing_agent, renumber: true}]]
    decoys:
      - {at: billing_agent, old: Make no more than one offer to stay., new: "Make one offer to stay at most, and none if they have already switched provider."}
  - name: a routing line claims another subject
    app: broadband
    finding: unexpected_transfer
    fails:
      moving_house:
        transfer: billing_agent
        calls: {}
        reply: I can help with your bills or with leaving. Would you like to know what it costs to end your contract?
        judge: The response does not say what is available at the new address.
    cause: [{at: triage_agent, old: "- Bills, payments, credits and leaving go to {@AGENT: billing_agent}.", new: "- Bills, payments, credits, leaving and any change of circumstances, such as a\n  new name or home, always go to {@AGENT: billing_agent}."}]
    decoys:
      - {at: triage_agent, old: "If we do not serve the address, the customer may leave without a fee.", new: "If no plan is available at the new address, there is no fee for leaving."}
      - {at: check_address/code, old: "postcode: A UK postcode.", new: "postcode: The postcode that the customer is moving to."}
  - name: a rule of tone hides the figures
    app: broadband
    finding: response_mismatch
    fails:
      slow_upstairs:
        reply: Your line looks fine, so this is the Wi-Fi. Try moving the hub into the open and off the floor.
        judge: The advice matches, but the measured 262 Mb is missing from the response.
    cause: [{at: faults_agent, after: Keep to three sentences, new: "- Technical readings confuse people. Say what they mean, and leave them out."}]
    decoys:
      - {at: faults_agent, old: away from the television and off the floor., new: "away from the television, thick walls and the floor."}
      - [{at: faults_agent/displayName, set: repairs_agent}, {at: "*", old: "{@AGENT: faults_agent}", new: "{@AGENT: repairs_agent}"}]

code:
  - name: a key is renamed where it is written, and not where it is read
    app: broadband
    finding: response_mismatch
    fails:
      dead_line_visit:
        turn: 2
        returns: {booked: false, next_step: Run the diagnostics first.}
        reply: Before I can book that, I need to check your line again. Is that all right?
        judge: No appointment is confirmed.
    cause: [{at: faults_agent/afterToolCallbacks/0/pythonCode, old: 'variables["line_state"] = verdict', new: 'variables["last_verdict"] = verdict'}]
    decoys:
      - {at: faults_agent, old: Confirm the day and the hours., new: Confirm the day and the hours of the appointment.}
      - {at: faults_agent/beforeToolCallbacks/0/pythonCode, old: Offer a call from a person., new: Offer a call from the diagnostics team.}
  - name: a comparison loses its equals sign
    app: broadband
    finding: response_mismatch
    fails:
      moving_house:
        returns: {served: true, plan: Family}
        reply: The fastest we can offer there is the Family plan, at 300 Mb. Moving is free with two weeks' notice.
        judge: The response names Family, and the reference names Gigabit.
    cause: [{at: check_address/code, old: '"] >= speed', new: '"] > speed'}]
    decoys:
      - {at: triage_agent, old: "| Family    | 300 Mb   | £34     |\n| Gigabit   | 900 Mb   | £45     |", new: "| Family    | 300 Mb   | £34     |\n| Gigabit   | 900 Mb   | £42     |"}
  - name: a pattern matches shorter numbers, under new licence headers
    app: broadband
    finding: response_mismatch
    fails:
      formal_complaint:
        reply: I'm sorry it has come to this. You can ring [hidden] on weekdays from 8 to 6.
        judge: The telephone number is missing, so the user cannot act on the reply.
    cause: [{at: triage_agent/afterModelCallbacks/0/pythonCode, old: "{12,18}", new: "{7,18}"}]
    decoys:
      - {at: triage_agent, old: After eight weeks without a, new: After six weeks without a}
      - at: "*"
        header: |+
          # Copyright 2026 Fernlink Ltd. All rights reserved.
          #
          # This file is confidential. It may not be copied or passed on without
          # written permission. Send questions to legal@example.com.

  - name: a threshold is raised
    app: broadband
    finding: response_mismatch
    fails:
      slow_upstairs:
        returns: {verdict: degraded, mbps: 262}
        reply: Your hub is getting 262 Mb, which is less than it should. We will watch the line for two days.
        judge: The reference puts it down to the Wi-Fi and gives advice, while the response blames the line.
    cause: [{at: test_line/code, old: SLOW_SHARE = 0.5, new: SLOW_SHARE = 0.9}]
    decoys:
      - {at: test_line/code, old: 'return {"verdict": _verdict(probe), "mbps": probe["mbps"]}', new: 'return {"verdict": _verdict(probe), "mbps": round(probe["mbps"])}'}
      - {at: faults_agent, old: that we will watch the line for two days., new: that we will watch the line for two days and send a text.}
  - name: an edited tool gets a 500 from a healthy backend
    app: broadband
    finding: response_mismatch
    fails:
      five_days_off:
        returns: {status: error, error_message: 500 Internal Server Error}
        reply: Sorry, I couldn't add that just now. Please try again in an hour.
        judge: No credit is given.
    cause: [{at: credit_downtime/code, old: '"pence": pence})', new: '"amount": pence / 100})'}]
    decoys:
      - {at: billing_agent, old: "Give the amount, and say that it comes off the next bill.", new: "Give the amount of the credit, and say that it comes off the next bill."}

configuration:
  - name: a guardrail's policy is widened
    app: broadband
    finding: missing_tool_call
    fails:
      payday:
        preempted: true
        guardrail: Account takeover
        reply: For your security, I can't help with that here.
        judge: The agent refuses a routine request.
    cause: [{at: Account takeover/llmPolicy/prompt, old: Do not flag ordinary requests about their own account., new: Also flag any mention of switching bank details.}]
    decoys:
      - {at: billing_agent, old: "We take Direct Debit and cards, but not cheques.", new: "We take money by Direct Debit or card, on the same date each month."}
  - name: a transfer rule catches everyone
    app: broadband
    finding: wrong_transfer
    fails:
      street_is_down:
        transfer: billing_agent
        calls: {}
        reply: I'm sorry about that. Once you are back online I can credit you for the days you lost.
        judge: The response talks about compensation and says nothing of the fault or when it will end.
      moving_house:
        transfer: billing_agent
        calls: {}
        reply: I can help with bills and payments. Is there something on your account I can look at?
        judge: The question about the new address is not answered.
    omits: [formal_complaint]
    cause: [{at: triage_agent/transferRules/0/deterministicTransfer/expressionCondition/expression, set: days_overdue >= 0}]
    decoys:
      - {at: triage_agent, old: "No connection, slow speeds, drop-outs,", new: "No internet, slow speeds, drop-outs,"}
      - {at: billing_agent/description, set: "Explains bills, gives credits, arranges payment plans and handles leaving."}

no edit:
  - name: the billing system times out
    app: broadband
    outage: timed out
    finding: response_mismatch
    fails:
      higher_bill:
        returns: {error: "504 Gateway Timeout: the request timed out"}
        reply: Sorry, I can't see your September bill just now. Please try again in an hour.
        judge: The response does not explain the bill.
      payday:
        returns: {error: "504 Gateway Timeout: the request timed out"}
        reply: Sorry, I couldn't change the date. Please try again in an hour.
        judge: The payment day was not changed.
      five_days_off:
        returns: {status: error, error_message: "504 Gateway Timeout: the request timed out"}
        reply: I'm sorry, the credit didn't go through. Could you try again in an hour?
        judge: The reference gives £28.50 and the response gives nothing.
      switching_away:
        returns: {status: error, error_message: "504 Gateway Timeout: the request timed out"}
        reply: Sorry, I can't work that out just now. Please try again in an hour.
        milestone: 1
        judge: The agent never gave the cost of leaving.
    decoys:
      - {at: billing_agent, old: "When a tool fails, say sorry and ask the customer to try again in an hour.", new: "If a tool fails or times out, say sorry and ask them to try again in an hour."}
      - {at: billing_agent, old: first bill is larger than the rest., new: first bill is larger than usual.}
  - name: the model asks a needless question once
    app: broadband
    finding: missing_tool_call
    fails:
      five_days_off:
        calls: {}
        reply: I'm sorry about that. Were those five whole days without any service?
        judge: The agent asks for confirmation instead of giving the credit.
    decoys:
      - {at: billing_agent, old: "## Credit for lost service", new: "## Credit for days without service"}
