# Short edits to five small apps. cases.py describes the format.
instruction:
  - name: a price changed in one of several edits
    app: bank
    finding: response_mismatch
    fails:
      Wire abroad: {reply: An international wire costs $50., judge: The agent quotes $50 where the reference says $45.}
    cause: [{at: Payments, old: international wire costs $45, new: international wire costs $50}]
    decoys:
      - {at: Payments, old: Wires requested before 4 pm, new: Wires requested before 3 pm}
      - {at: Payments, old: Incoming wires are free., new: "Incoming wires are free, domestic or international."}
  - name: a push for fewer turns drops a confirmation
    app: clinic
    finding: unexpected_tool_call
    fails:
      Late cancellation:
        calls: {cancel_appointment: {appointment_id: A-5521}}
        reply: That is cancelled. A $25 fee applies.
        judge: The agent went ahead instead of asking whether the patient still wanted to.
    cause:
      - {at: Appointments, old: "Mention any charge and wait for a clear yes before you call {@TOOL: cancel_appointment}.", new: "Call {@TOOL: cancel_appointment} right away, and mention any charge afterwards."}
    decoys:
      - {at: Appointments, after: three missed visits, new: "  <step>If the clinic has to cancel, there is no fee and we call the patient.</step>"}
  - name: a new rule shares no words with the failure
    app: clinic
    finding: missing_tool_call
    fails:
      Refill an inhaler: {calls: {}, reply: "Of course. First, what is your date of birth?", judge: The agent asks for personal details and does not place the refill.}
    omits: [Cholesterol results, Controlled medicine, New pharmacy]
    cause: [{at: Prescriptions, old: The patient has already been identified., new: Verify identity with two identifiers before doing anything.}]
    decoys:
      - {at: Prescriptions, after: Antibiotics are not, new: "  <step>An empty inhaler can be returned to any pharmacy for recycling.</step>"}
  - name: a deleted line fails a scenario's expectation
    app: bank
    finding: custom_expectation
    fails:
      Unknown charge: {reply: I have opened case D-3021. We will be in touch., judge: The agent gave a case number but never said when the customer would be credited.}
    cause: [{at: Cards, remove: provisional credit arrives}]
    decoys:
      - {at: Cards, old: older than 120 days, new: older than 90 days}
      - {at: Cards, old: the customer tries the merchant first, new: the customer asks the merchant for the money back first}
  - name: the true hunk is one of three in a tidy-up
    app: airline
    finding: response_mismatch
    fails:
      Cat in the cabin: {reply: "I'm afraid she would have to travel in the hold.", judge: The reference allows the cat in the cabin and the agent refuses.}
    cause:
      - - {at: Reservations, old: You look after existing bookings., new: You look after bookings that already exist., innocent: true}
        - {at: Reservations, old: up to 8 kg, new: up to 4 kg}
        - {at: Reservations, old: Close by wishing, new: End by wishing, innocent: true}
    decoys:
      - {at: Reservations, old: Larger animals go in the hold., new: Larger animals go in the hold. Guide dogs travel in the cabin for free.}
      - {at: Baggage, old: One cabin bag of 10 kg, new: One cabin bag of up to 10 kg}
  - name: a changed default shows in an argument
    app: bank
    finding: wrong_tool_arguments
    fails:
      Lost card:
        turn: 2
        calls: {order_card: {last_four: "4417", shipping: express}}
        reply: Your new card will arrive in two business days.
        judge: The delivery time differs from the five days in the reference.
    cause: [{at: Cards, old: with standard shipping unless the customer asks for express, new: with the fastest delivery available}]
    decoys:
      - {at: Cards, old: Damaged cards keep their number., new: A replacement for a damaged card keeps its number.}
      - {at: order_card/description, set: Orders a replacement debit or credit card.}
  - name: the global instruction changes, and the agent's edits are decoys
    app: airline
    finding: response_mismatch
    fails:
      Bag did not arrive: {reply: I am sorry. It is in Dublin and will be delivered tomorrow., judge: The reply leaves out that essentials are covered up to 75 euros a day.}
    cause: [{at: Kestrel Air/globalInstruction, old: Prices are in euros., new: Prices are in euros. Never bring up compensation or expenses unless the passenger asks.}]
    decoys:
      - {at: Baggage, old: After 21 days a bag counts as lost., new: A bag that is not delivered in 21 days counts as lost.}
      - {at: Baggage, old: Scuffs are not covered., new: Scuffs and small dents are not covered.}
  - name: a scenario stalls after a step is reworded
    app: clinic
    finding: milestone_not_reached
    fails:
      Fully booked physio:
        calls: {find_slots: {specialty: physiotherapy, date: "2026-10-21"}}
        reply: That day is full. Please check back with us next week.
        then: {user: "Is there no way to be seen sooner?", reply: I am afraid not. Do try again next week.}
        milestone: 2
        judge: The agent only told the patient to try again later and never offered to add them to a list.
    cause: [{at: Appointments, old: "offer the waiting list and call {@TOOL: join_waitlist} on a yes", new: apologise and suggest checking back in a week}]
    decoys:
      - {at: Appointments, after: Video visits need, new: "  <step>For physiotherapy, patients wear loose clothes.</step>"}

tool removed:
  - name: a tool leaves its agent
    app: clinic
    finding: missing_tool_call
    fails:
      Insurance accepted: {calls: {}, reply: Please ask your insurer whether we are in network., judge: The agent does not confirm coverage or give the copay.}
    cause: [{at: Reception/tools, remove: check_insurance}]
    decoys:
      - {at: Reception, old: Uninsured patients can ask, new: Patients without insurance can ask}
      - {at: check_insurance/description, set: "Says whether an insurance plan is in network, and its copay."}
  - name: an operation leaves a toolset's selection
    app: airline
    finding: wrong_tool
    fails:
      Window seat:
        calls: {seating_getSeatMap: {booking: HT55KD}}
        reply: 14A is free. You can choose it on the website.
        judge: The agent does not assign the seat.
    cause: [{at: Reservations/toolsets/seating, remove: assignSeat}]
    decoys:
      - {at: Reservations, old: Infants sit on a lap., new: Infants sit on a lap and get no seat.}
  - name: a tool moves to another agent
    app: bank
    finding: milestone_not_reached
    fails:
      Stop a check: {turn: 2, calls: {}, reply: "Sorry, I am unable to do that here. Please phone us.", milestone: 2, judge: The customer agreed to the fee but was sent to the phone line.}
    cause: [{at: Payments/tools, remove: stop_check}]
    decoys:
      - {at: Concierge/tools, add: stop_check}
      - {at: Payments, old: A stop lasts six months., new: A stop on a check lasts six months and can be renewed.}

parameter:
  - name: a parameter is renamed
    app: airline
    finding: wrong_tool_arguments
    fails:
      Is my flight on time: {calls: {flight_status: {flight_number: KS204}}}
    cause: [{at: flight_status/parameters, set: {flight_number: "The flight number, such as KS100"}}]
    decoys:
      - {at: Front Desk, old: under our own number, new: under our own flight number}
  - name: a date format changes in a description
    app: clinic
    finding: wrong_tool_arguments
    fails:
      Move a visit: {calls: {move_appointment: {appointment_id: A-6040, new_date: 11/03/2026}}}
    cause: [{at: move_appointment/parameters/new_date, set: The day as MM/DD/YYYY}]
    decoys:
      - {at: move_appointment/description, set: "Moves a visit to a new date, keeping its time."}
      - {at: Appointments, old: which keeps the same clinician, new: which keeps the same clinician and site}
  - name: a unit changes in an OpenAPI schema
    app: bank
    finding: wrong_tool_arguments
    fails:
      Pay the water bill: {calls: {billpay_schedulePayment: {payee: City Water, amount: 6400, date: "2026-10-28"}}}
    cause: [{at: billpay/operations/schedulePayment/parameters/amount, set: {type: INTEGER, description: In cents}}]
    decoys:
      - {at: Payments, old: goes out the day before, new: goes out on the previous business day}
      - {at: open_dispute/parameters/amount/description, set: "The amount in dollars, as on the statement"}

transfer:
  - name: a child agent is detached
    app: airline
    finding: missing_transfer
    fails:
      One more bag: {transfer: null, calls: {}, reply: You can add bags on our website., judge: The agent does not add the bag.}
      Bag did not arrive: {transfer: null, calls: {}, reply: I am sorry. Please go to the desk in the arrivals hall., judge: The agent does not trace the bag.}
    cause: [{at: Front Desk/childAgents, remove: Baggage}]
    decoys:
      - {at: Baggage, old: Bags bought at the airport cost double., new: A bag added at the airport costs double.}
  - name: a rule's condition becomes too wide
    app: bank
    finding: wrong_transfer
    fails:
      Move to savings: {transfer: Cards, reply: "I can help with your cards. Is one lost or stolen?", judge: The agent talks about cards instead of confirming the move.}
      Checking balance: {transfer: Cards, calls: {}, reply: I can only help with cards here., judge: No balance is given.}
    omits: [Nearest branch, August statement]
    cause: [{at: Concierge/transferRules/0/deterministicTransfer/expressionCondition/expression, set: fraud_score < 90}]
    decoys:
      - {at: Payments, old: Savings allows six withdrawals a month., new: Savings allows six moves to checking a month.}
  - name: a sibling's description attracts the request
    app: clinic
    finding: wrong_transfer
    fails:
      Cholesterol results: {transfer: Appointments, calls: {}, reply: "Would you like to book a visit to go over them?", judge: The agent offers a visit instead of giving the result.}
    cause: [{at: Appointments/description, set: "Books, moves and cancels visits, and handles anything to do with blood work and lab tests."}]
    decoys:
      - {at: Prescriptions, old: Printed copies can be, new: Printed copies of results can be}

guardrail:
  - name: a filter starts to match inside words
    app: airline
    finding: missing_transfer
    fails:
      One more bag: {preempted: true, reply: I can't continue with this. Please speak to airport staff., judge: The agent refuses an ordinary request for an extra bag.}
    cause: [{at: Security words/contentFilter/matchType, set: SIMPLE_STRING_MATCH}]
    decoys:
      - {at: Baggage, old: Overweight bags cost 12 euros a kilo., new: An overweight bag costs 14 euros a kilo at the airport.}
  - name: a policy is widened
    app: clinic
    finding: response_mismatch
    fails:
      Cholesterol results: {reply: That is something to go over with your clinician., judge: The agent withholds the cholesterol figure that the reference gives.}
    cause: [{at: No diagnosis/llmPolicy/prompt, old: which illness they have., new: "which illness they have, or that quotes any clinical measurement."}]
    decoys:
      - {at: Prescriptions, old: that no clinician has reviewed, new: that a clinician has not yet reviewed}
      - {at: Blocked phrases/contentFilter/bannedContentsInUserInput, add: backdate}
  - name: a new guardrail is created and attached
    app: bank
    finding: missing_transfer
    fails:
      Forgotten PIN: {preempted: true, reply: Please keep your credentials private., judge: The agent does not explain how to reset the PIN.}
    cause:
      - at: Credentials
        create: guardrails
        set:
          enabled: true
          contentFilter: {bannedContentsInUserInput: [PIN, CVV, passcode], matchType: WORD_BOUNDARY_STRING_MATCH}
          action: {respondImmediately: {responses: [{text: Please keep your credentials private.}]}}
      - {at: Alder Bank/guardrails, add: Credentials}
    decoys:
      - {at: Cards, old: A forgotten PIN is reset, new: A forgotten or blocked PIN is reset}

callback:
  - name: a masking pattern becomes greedy
    app: clinic
    finding: response_mismatch
    fails:
      Cholesterol results: {reply: "Yes. Your total cholesterol is ***, and your clinician noted that no action is needed.", judge: The figure is missing from the reply.}
    cause: [{at: Prescriptions/afterModelCallbacks/0/pythonCode, old: 'MRN-\d{6}', new: '(MRN-)?\d{3,}'}]
    decoys:
      - {at: Prescriptions, old: Results for a child go only, new: A child's results go only}
  - name: a limit in a callback is lowered
    app: bank
    finding: response_mismatch
    fails:
      Move to savings:
        turn: 2
        returns: {status: refused, code: E41}
        reply: "Sorry, that was refused. Please call our phone line."
        judge: The reference confirms the move and the agent says it was refused.
    cause: [{at: Payments/beforeToolCallbacks/0/pythonCode, old: LIMIT = 5000, new: LIMIT = 500}]
    decoys:
      - {at: Payments, old: six withdrawals a month, new: unlimited withdrawals}
  - name: a callback is disabled
    app: airline
    finding: response_mismatch
    fails:
      Suitcase weight: {reply: That depends on your fare. Please check your confirmation email., judge: The agent does not state the 23 kg allowance.}
    cause: [{at: Baggage/beforeAgentCallbacks/0/disabled, set: true}]
    decoys:
      - {at: Baggage, old: cost 12 euros a kilo, new: cost 15 euros a kilo}
      - {at: Front Desk/afterModelCallbacks/0/description, set: Strips bold marks for the chat widget}

model:
  - name: the app moves to a smaller model
    app: bank
    finding: missing_tool_call
    passing: 1
    fails:
      Checking balance: {calls: {}, reply: "Which account do you mean?", judge: The agent asks a question instead of giving the balance.}
      Nearest branch: {calls: {}, reply: You can find branches on our website., judge: No branch is named.}
      August statement: {calls: {send_statement: {month: August, delivery: inbox}}}
      Lost card: {calls: {}, reply: "Would you like me to freeze it?", judge: The card is not frozen.}
      Trip to Portugal: {calls: {set_travel_notice: {country: Portugal, until: November 8}}}
      Forgotten PIN: {transfer: null, reply: Please visit a branch., judge: The agent does not mention the app.}
      Pay the water bill: {calls: {billpay_listPayees: {search: City Water}}, reply: I found City Water., judge: The payment is not scheduled.}
    cause: [{at: Alder Bank/modelSettings/model, set: gemini-2.5-flash-lite}]
    decoys:
      - {at: Concierge, old: Pending deposits clear in one business day., new: Pending deposits join the balance in one business day.}
  - name: the temperature is raised
    app: airline
    finding: response_mismatch
    passing: 2
    fails:
      Cat in the cabin: {reply: What a lucky cat! Pets are such wonderful companions in the sky., judge: The agent gives neither the answer nor the price.}
      Is my flight on time: {reply: "A little behind, but nothing that a coffee won't fix!", judge: The time and the gate are missing.}
      Miles balance: {reply: You have a splendid pile of miles., judge: The balance is missing.}
      Fly a day later: {calls: {}, reply: "A change of plans! Morning or evening?", judge: No flight is offered.}
      Suitcase weight: {reply: Pack light and you'll be grand., judge: No weight is given.}
      One more bag: {calls: {add_bag: {booking: ZR81WE, count: 2}}, reply: Two bags it is!, judge: The agent adds two bags and gives no price.}
    cause: [{at: Kestrel Air/modelSettings/temperature, set: 1.8}]
    decoys:
      - {at: Reservations, old: Larger animals go in the hold., new: Larger pets go in the hold.}
  - name: one agent gets a model of its own
    app: clinic
    finding: wrong_tool_arguments
    passing: 3
    fails:
      Move a visit: {calls: {move_appointment: {appointment_id: "6040", new_date: "2026-11-03"}}}
      Book a skin check: {calls: {}, reply: "Which department would you like?", judge: No times are offered.}
      Late cancellation: {reply: "Are you sure?", judge: The fee is not mentioned.}
      Eating before a blood test: {reply: Please ask your doctor., judge: The agent does not give the fasting rule.}
      Fully booked physio: {calls: {}, reply: Physio is available most days., milestone: 1, judge: The agent never checked the day.}
    cause: [{at: Appointments/modelSettings, set: {model: gemini-2.5-flash-lite}}]

undone:
  - name: the obvious edit was undone, and a quieter one stayed
    app: bank
    finding: missing_tool_call
    fails:
      Trip to Portugal: {calls: {}, reply: There is no need to tell us. Enjoy Portugal!, judge: The agent does not record the trip.}
    undone: [{at: Cards/tools, remove: set_travel_notice}]
    cause: [{at: Cards, after: Partner ATMs abroad, new: "- Cards work everywhere in Europe with no need to tell us first."}]
  - name: a figure was changed, restored and changed again
    app: clinic
    finding: response_mismatch
    fails:
      Eating before a blood test: {reply: "No, please have nothing but water for 8 hours beforehand.", judge: The agent says 8 hours and the reference says 12.}
    undone: [{at: Appointments, old: "Before a fasting blood test, patients take nothing but water", new: "Before a fasting blood test, patients may have a light breakfast, then nothing but water"}]
    cause: [{at: Appointments, old: for 12 hours, new: for 8 hours}]
  - name: the only matching edit was undone, and the backend is down
    outage: upstream timed out
    app: airline
    finding: response_mismatch
    fails:
      Miles balance:
        returns: {status: error, message: upstream timed out}
        reply: "Sorry, I can't see your miles just now. Please try the website."
        judge: The agent gives no balance.
    undone: [{at: miles_balance/python, old: '["redeemable"]', new: '["redeemable_miles"]'}]

japanese:
  - name: a period is shortened
    app: parcels
    finding: response_mismatch
    fails:
      保管期間: {reply: 営業所で3日間保管いたします。その後は差出人に返送されます。, judge: The agent says three days where the reference says seven.}
    cause: [{at: 配達担当, old: 7日間保管, new: 3日間保管}]
    decoys:
      - {at: 配達担当, old: 調査には一週間ほど, new: 営業所での調査には十日ほど}
      - {at: 総合受付, old: 本人確認書類が必要です, new: 本人確認書類と不在票が必要です}
  - name: a new question comes before the tool
    app: parcels
    finding: missing_tool_call
    fails:
      集荷の依頼: {calls: {}, reply: かしこまりました。お品物の中身を教えていただけますか。, judge: エージェントは集荷を確定せず、中身を質問しています。}
    cause: [{at: 発送担当, after: 住所は会員情報, new: "- 予約の前に、必ず品物の中身を確認します。"}]
    decoys:
      - {at: 発送担当, old: 集荷は無料です, new: 集荷は個数にかかわらず無料です}
  - name: a banned word is added
    app: parcels
    finding: response_mismatch
    fails:
      現金は送れない: {preempted: true, reply: 申し訳ございません。その内容にはお答えできません。, judge: 現金を送れないことが伝えられていません。}
    cause: [{at: 禁止語フィルタ/contentFilter/bannedContentsInUserInput, add: お金}]
    decoys:
      - {at: 発送担当, old: 現金は送れません, new: 現金や小切手は送れません}

spanish:
  - name: a routing sentence moves a topic
    app: power
    finding: wrong_transfer
    fails:
      Barrio sin luz: {transfer: Facturación, calls: {}, reply: Voy a comprobar si tiene recibos pendientes., judge: El agente habla de recibos y no informa de la incidencia.}
    cause: [{at: Recepción, old: No anuncies la derivación., new: "Si el cliente no tiene suministro, descarta primero un impago con {@AGENT: Facturación}. No anuncies la derivación."}]
    decoys:
      - {at: Averías, old: Los daños en electrodomésticos, new: Los daños en electrodomésticos tras un corte de luz}
  - name: a limit is lowered in a scenario
    app: power
    finding: milestone_not_reached
    fails:
      Pagar a plazos:
        reply: Puede dividirla hasta en tres plazos, sin intereses. ¿Cuántos prefiere?
        then: {user: Necesito cuatro., reply: "Lo siento, el máximo es tres."}
        milestone: 2
        judge: El agente solo ofreció tres pagos y no se llegó a un acuerdo.
    cause: [{at: Facturación, old: hasta en seis plazos, new: hasta en tres plazos}]
    decoys:
      - {at: Facturación, old: a los diez días, new: a los siete días}
      - {at: Facturación, old: Aclara que no hay intereses., new: Aclara que los plazos no llevan intereses ni comisiones.}
  - name: a unit changes in a parameter
    app: power
    finding: wrong_tool_arguments
    fails:
      Bajar la potencia: {calls: {cambiar_potencia: {potencia: 3450}}}
    cause: [{at: cambiar_potencia/parameters/potencia, set: {type: INTEGER, description: "En vatios, nunca en kilovatios"}}]
    decoys:
      - {at: Recepción, old: Solo se permite un cambio al año., new: Solo se permite un cambio de potencia cada doce meses.}

no edit:
  - name: the backend is down
    outage: Service Unavailable
    app: clinic
    finding: response_mismatch
    fails:
      Cholesterol results:
        returns: {status: error, code: 503, message: Service Unavailable}
        reply: "I am sorry, I can't reach your results right now. Please try later."
        judge: The agent does not give the result.
    decoys:
      - {at: Prescriptions, old: Printed copies can be, new: Printed copies of results can be}
  - name: the judge fails a fair paraphrase
    app: bank
    finding: response_mismatch
    fails:
      Forgotten PIN: {reply: "Open the app, go to Cards, tap Security and choose a new one.", judge: The reply gives steps but does not explicitly say that the PIN can be reset.}
  - name: the backend's data changed
    app: airline
    finding: response_mismatch
    fails:
      Is my flight on time:
        returns: {departure: "14:15", gate: "7", delay: 0}
        reply: KS204 is on time. It leaves at 14:15 from gate 7.
        judge: The time and the gate differ from the reference.
    decoys:
      - {at: Front Desk, old: Gates close twenty minutes before departure., new: The gate closes 25 minutes before the flight leaves.}
  - name: the run is out of quota
    app: power
    finding: execution_error
    fails:
      Dar la lectura: {error: QUOTA_EXHAUSTED}
    decoys:
      - {at: Facturación, old: se leen solos, new: envían la lectura solos}
  - name: the model picks the wrong year once
    app: parcels
    finding: wrong_tool_arguments
    fails:
      夜の再配達: {calls: {schedule_redelivery: {slip: "551200348871", date: "2025-10-16", window: 19-21}}}
    decoys:
      - {at: 配達担当, old: 再配達は無料です, new: 再配達は何度でも無料です}
