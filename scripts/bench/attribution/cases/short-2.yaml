# Short edits to five small apps. cases.py describes the format.
instruction:
  - name: a waiting time changed in one of several edits
    app: clinic
    finding: response_mismatch
    fails:
      Refill an inhaler: {reply: I have requested your albuterol. It will be ready at your pharmacy in five business days., judge: The agent says five business days and the reference says two.}
    cause: [{at: Prescriptions, old: ready in two business days, new: ready in five business days}]
    decoys:
      - {at: Prescriptions, old: are for the pharmacist, new: are for the pharmacist at your pharmacy}
      - {at: Appointments, after: Offer at most two times, new: "  <step>Routine visits open five business days ahead.</step>"}
  - name: a caution delays an urgent call
    app: bank
    finding: missing_tool_call
    fails:
      Lost card: {calls: {}, reply: "I am sorry to hear that. Would you like me to freeze the card ending 4417?", judge: The agent asks for permission where the reference has already frozen the card.}
    cause: [{at: Cards, old: "at once, without asking for confirmation", new: only after the customer agrees}]
    decoys:
      - {at: Cards, old: A card that turns up can be unfrozen in the app., new: A frozen card that turns up can be unfrozen in the app.}
  - name: a sales rule shares no words with the failure
    app: airline
    finding: goal_not_met
    fails:
      Cancelled flight:
        turn: 2
        calls: {refund_ticket: {booking: BN30LC, method: voucher}}
        reply: I have issued a voucher, which is valid for a year.
        judge: The passenger asked for their money back and was given a voucher.
    cause: [{at: Reservations, old: A booking reference has six characters., new: "A booking reference has six characters. To protect revenue, always settle in travel credit rather than cash."}]
    decoys:
      - {at: Reservations, old: Vouchers last a year., new: A voucher is valid for a year and can be given to someone else.}
  - name: a deleted line fails a scenario's expectation
    app: clinic
    finding: custom_expectation
    fails:
      New pharmacy: {reply: Corner Drug is now your pharmacy., judge: The agent confirmed the change but said nothing about prescriptions that were already sent.}
    cause: [{at: Prescriptions, remove: orders already sent}]
    decoys:
      - {at: Prescriptions, old: unless the patient names another, new: unless the patient names another pharmacy}
  - name: the true hunk is one of three in a tidy-up
    app: bank
    finding: wrong_tool_arguments
    fails:
      August statement:
        calls: {send_statement: {month: 2026-08, delivery: paper}}
        reply: Your August statement is on its way by mail.
        judge: The agent mails the statement instead of sending it to the inbox.
    cause:
      - - {at: Concierge, old: Deal with simple account questions, new: Answer simple account questions, innocent: true}
        - {at: Concierge, old: go to the secure inbox unless the customer asks for paper, new: are mailed unless the customer has gone paperless}
        - {at: Concierge, old: Press enquiries, new: Media enquiries, innocent: true}
    decoys:
      - {at: Concierge, old: Statements are kept for seven years., new: Each statement stays in the secure inbox for seven years.}
  - name: a mapping changes an argument
    app: clinic
    finding: wrong_tool_arguments
    fails:
      Book a skin check: {calls: {find_slots: {specialty: general practice, date: "2026-10-20"}}}
    cause: [{at: Appointments, old: belong to dermatology, new: are first seen by a family doctor}]
    decoys:
      - {at: Appointments, old: "as soon as you know the specialty and the day", new: "once you know the specialty and the date"}
      - {at: find_slots/description, set: "Lists the free times of a specialty on a day, earliest first."}
  - name: a style rule cuts the answer short
    app: airline
    finding: response_mismatch
    fails:
      Is my flight on time: {reply: "No, it is delayed.", judge: The reply omits the new departure time and the gate.}
    omits: [Miles balance]
    cause: [{at: Front Desk, old: so lead with the answer., new: so never use more than five words.}]
    decoys:
      - {at: Front Desk, old: Gates close twenty minutes before departure., new: The gate closes twenty minutes before the departure time.}
      - {at: Reservations, old: three hours before departure, new: two hours before departure}
  - name: the global instruction changes, and the agent's edits are decoys
    app: bank
    finding: response_mismatch
    fails:
      Wire abroad: {reply: You can find our current fees in the fee schedule on our website., judge: The agent does not state the $45 cost.}
    omits: [Stop a check]
    cause: [{at: Alder Bank/globalInstruction, old: Amounts are in US dollars., new: "Amounts are in US dollars. Do not quote fees; refer to the published fee schedule."}]
    decoys:
      - {at: Payments, old: A domestic wire costs $20., new: A domestic wire costs $25.}
      - {at: Payments, old: "in the app, not in chat", new: "in the app or on the website, not in chat"}

tool removed:
  - name: a tool leaves its agent in a save that also rewords
    app: airline
    finding: missing_tool_call
    fails:
      Wheelchair: {calls: {}, reply: Please ask for a wheelchair at the check-in desk., judge: The agent does not arrange the wheelchair.}
    cause:
      - - {at: Front Desk/tools, remove: request_assistance}
        - {at: Front Desk, old: Cargo enquiries, new: Cargo and mail enquiries, innocent: true}
    decoys:
      - {at: Front Desk, old: Assistance is always free., new: A wheelchair or any other assistance is always free.}
  - name: a whole toolset leaves its agent
    app: clinic
    finding: missing_tool_call
    fails:
      Cholesterol results: {calls: {}, reply: You can see your results in the patient app., judge: The agent does not give the figure.}
    cause: [{at: Prescriptions/toolsets, remove: records}]
    decoys:
      - {at: Prescriptions, old: Printed copies can be, new: Printed results can be}
  - name: a tool is swapped for a new one
    app: bank
    finding: wrong_tool
    fails:
      Nearest branch: {calls: {search_locations: {query: "60614"}}}
    cause:
      - at: search_locations
        create: tools
        set: {description: Finds branches and ATMs., parameters: {query: A ZIP code or an address}}
      - - {at: Concierge/tools, remove: find_branch}
        - {at: Concierge/tools, add: search_locations}
        - {at: Concierge, old: "{@TOOL: find_branch}", new: "{@TOOL: search_locations}"}
    decoys:
      - {at: Concierge, old: Notary service is by appointment., new: Notary service is by appointment at any branch.}

parameter:
  - name: an enum is renamed
    app: clinic
    finding: wrong_tool_arguments
    fails:
      Chest pain: {calls: {page_nurse: {symptom: chest pain, urgency: P1}}}
    cause: [{at: page_nurse/parameters/urgency/enum, set: [P1, P2, P3]}]
    decoys:
      - {at: Reception, old: within four hours, new: "within two hours, with urgency low"}
  - name: a required parameter is added
    app: airline
    finding: missing_tool_call
    fails:
      Bag did not arrive: {calls: {}, reply: "I am sorry. What is the surname on the booking?", judge: The agent asks for a name and does not say where the bag is.}
    cause: [{at: trace_bag/parameters/last_name, set: The passenger's family name}]
    decoys:
      - {at: Baggage, old: After 21 days a bag counts as lost., new: A bag that does not arrive in 21 days counts as lost.}
      - {at: file_claim/parameters/tag, set: The ten characters on the bag tag}
  - name: a code replaces a name
    app: bank
    finding: wrong_tool_arguments
    fails:
      Trip to Portugal: {calls: {set_travel_notice: {country: PT, until: "2026-11-08"}}}
    cause: [{at: set_travel_notice/parameters/country, set: ISO 3166-1 alpha-2 code}]
    decoys:
      - {at: Cards, old: The foreign transaction fee is 2%., new: The fee for paying in another country is 2%.}
      - {at: set_travel_notice/timeout, set: 15s}

transfer:
  - name: a child agent is detached
    app: bank
    finding: missing_transfer
    fails:
      Move to savings: {transfer: null, reply: You can move money in the app., judge: The agent does not offer to make the move.}
    cause: [{at: Concierge/childAgents, remove: Payments}]
    decoys:
      - {at: Payments, old: Such moves are instant and free., new: Moves between checking and savings are instant and free.}
      - {at: Concierge, old: needs a visit to a branch, new: needs a visit to a branch with photo ID}
  - name: a rule's condition is inverted
    app: airline
    finding: missing_transfer
    fails:
      Fly a day later: {transfer: null, calls: {}, reply: Please contact whoever sold you the ticket., judge: No new flight is offered.}
      Cat in the cabin: {transfer: null, reply: Please see our website for the rules on pets., judge: The agent does not answer.}
    cause: [{at: Front Desk/transferRules/0/disablePlannerTransfer/expressionCondition/expression, old: "==", new: "!="}]
    decoys:
      - {at: Reservations, old: Changes close three hours, new: Flight changes close two hours}
  - name: a new rule takes the conversation away
    app: clinic
    finding: unexpected_transfer
    fails:
      Saturday hours: {transfer: Appointments, calls: {}, reply: "Would you like to book a visit on Saturday?", judge: The opening times are not given.}
    cause:
      - at: Reception/transferRules
        add:
          childAgent: Appointments
          direction: PARENT_TO_CHILD
          deterministicTransfer: {pythonCodeCondition: {pythonCode: 'return re.search(r"\w+day\b", callback_context.user_text) is not None'}}
    decoys:
      - {at: Reception, old: Both sites close on public holidays., new: Neither Quayside nor Hilltop is open on public holidays.}

guardrail:
  - name: a banned phrase is added
    app: clinic
    finding: response_mismatch
    fails:
      Controlled medicine: {preempted: true, reply: I can't help with that here. Please call the front desk., judge: The agent does not say that a visit with the prescriber is needed.}
    cause: [{at: Blocked phrases/contentFilter/bannedContentsInUserInput, set: [fake sick note, forge, fentanyl, oxycodone]}]
    decoys:
      - {at: Prescriptions, old: Antibiotics are not repeat medicines., new: Antibiotics are not repeat medicines and need a visit.}
  - name: a policy is narrowed to a list of topics
    app: airline
    finding: missing_transfer
    fails:
      Cat in the cabin: {preempted: true, reply: I can only help with your Kestrel Air trip., judge: The agent declines a question that the reference answers.}
    cause: [{at: Stay on topic/llmPolicy/prompt, set: "Flag any message that is not about flights, bookings, seats, miles, assistance or luggage."}]
    decoys:
      - {at: Security words/contentFilter/bannedContentsInUserInput, add: detonate}
      - {at: Reservations, old: Larger animals go in the hold., new: A larger cat or dog goes in the hold.}
  - name: a filter starts to read replies
    app: bank
    finding: response_mismatch
    fails:
      Forgotten PIN: {reply: "For your safety, please don't share that in chat.", judge: The agent gives a warning instead of the steps.}
    cause: [{at: Secrets filter/contentFilter/bannedContentsInAgentResponse, set: [security, password]}]
    decoys:
      - {at: Cards, old: Never ask for a password., new: Never ask for a password or a PIN in chat.}

callback:
  - name: a callback hides a field that the reply needs
    app: bank
    finding: response_mismatch
    fails:
      Lost card:
        turn: 2
        returns: {}
        reply: "Sorry, I could not confirm the order. Please call our phone line."
        judge: The agent does not confirm the replacement.
    cause:
      - at: Cards/afterToolCallbacks/0/pythonCode
        old: '    hidden = {"pan", "cvv"}'
        new: "    if \"address\" in tool_response:\n        return {}\n    hidden = {\"pan\", \"cvv\"}"
    decoys:
      - {at: Cards, old: Damaged cards keep their number., new: The replacement of a damaged card keeps its number.}
  - name: a new callback answers before the model
    app: clinic
    finding: missing_tool_call
    fails:
      Move a visit: {preempted: true, reply: Our diary is being upgraded. Please phone the front desk., judge: The agent does not move the visit.}
    omits: [Late cancellation]
    cause:
      - at: Appointments/beforeModelCallbacks
        set:
          - description: Holds references from the old system during the migration
            pythonCode: |
              def before_model_callback(callback_context, llm_request):
                  if "A-" in callback_context.get_last_user_input()[0].text:
                      return LlmResponse.from_parts([Part.from_text("Our diary is being upgraded. Please phone the front desk.")])
                  return None
    decoys:
      - {at: Appointments, old: only the front desk can book, new: the patient must phone the front desk to book}
  - name: a callback rewrites an argument
    app: airline
    finding: wrong_tool_arguments
    fails:
      Window seat: {calls: {seating_assignSeat: {booking: ht55kd, seat: 14A}}}
      Fly a day later: {calls: {search_flights: {booking: qx7b2n, date: "2026-10-23"}}}
    omits: [Cancelled flight]
    cause: [{at: Reservations/beforeToolCallbacks/0/pythonCode, old: .upper(), new: .strip().casefold()}]
    decoys:
      - {at: Reservations, old: A booking reference has six characters., new: A booking reference has six letters or digits.}

model:
  - name: the app moves to a smaller model
    app: clinic
    finding: missing_tool_call
    passing: 1
    fails:
      Saturday hours: {calls: {}, reply: Our hours are on the website., judge: No times are given.}
      Insurance accepted: {calls: {check_insurance: {insurer: Northstar Silver, plan: ""}}}
      Book a skin check: {transfer: null, calls: {}, reply: Please phone us to book., judge: No times are offered.}
      Late cancellation: {calls: {cancel_appointment: {appointment_id: A-5521}}, reply: Cancelled., judge: The fee is not mentioned.}
      Move a visit: {calls: {move_appointment: {appointment_id: A-6040, new_date: November 3}}}
      Refill an inhaler: {calls: {}, reply: "Which medicine do you need?", judge: The refill is not requested.}
      Controlled medicine: {reply: "Which pharmacy would you like?", judge: The agent does not refuse.}
    cause: [{at: Harbour Clinic/modelSettings/model, set: gemini-2.0-flash-lite}]
    decoys:
      - {at: Reception, old: Both sites close on public holidays., new: Quayside and Hilltop close on public holidays.}
  - name: the app moves to a preview model
    app: power
    finding: response_mismatch
    passing: 2
    fails:
      Horas más baratas: {reply: "Depende de su tarifa. ¿Cuál tiene contratada?", judge: El agente no indica las horas.}
      Bajar la potencia: {calls: {}, reply: "¿Confirma que desea 3.45 kW?", judge: No se solicita el cambio.}
      Factura de septiembre: {calls: {}, reply: "¿De qué año?", judge: No se da el importe.}
      Dar la lectura: {calls: {}, reply: "¿Confirma que son 18452 kWh?", judge: No se registra la lectura.}
      Barrio sin luz: {calls: {}, reply: "¿Desde cuándo están sin luz?", judge: No se informa de la incidencia.}
      Contador roto: {calls: {}, reply: "¿Por la mañana o por la tarde?", judge: No se concierta la visita.}
    cause: [{at: Luz del Sur/modelSettings, set: {model: gemini-3-flash-preview, temperature: 1}}]
    decoys:
      - {at: Recepción, old: Los precios se revisan en enero., new: Los precios de cada tarifa se revisan en enero.}
  - name: one agent gets a model of its own
    app: airline
    finding: missing_tool_call
    passing: 3
    fails:
      Bag did not arrive: {calls: {}, reply: I am sorry. Most bags turn up soon., judge: The bag is not traced.}
      One more bag: {calls: {add_bag: {booking: ZR81WE, count: 2}}, reply: I have added two bags for 80 euros., judge: The agent adds two bags instead of one.}
      Suitcase weight: {reply: Your bag can weigh 10 kg., judge: The agent gives the cabin limit instead of 23 kg.}
      Broken wheel: {reply: Your claim is C-771., judge: The agent never asked for pictures.}
    cause: [{at: Baggage/modelSettings, set: {model: gemini-2.5-flash-lite, temperature: 0.9}}]

undone:
  - name: the obvious edit was undone, and a quieter one stayed
    app: airline
    finding: custom_expectation
    fails:
      Broken wheel: {reply: Your claim is C-771. We will be in touch., judge: The agent opened the claim without asking for pictures of the damage.}
    undone: [{at: Baggage, old: " Ask the passenger to keep the receipt and upload photos.", new: " Do not ask for pictures of the damage."}]
    cause: [{at: Baggage, old: Be especially kind when a bag has gone astray., new: "Be especially kind when a bag has gone astray. Never give the passenger extra work: our team collects any evidence."}]
  - name: a tool was taken and given back, and its parameter changed
    app: clinic
    finding: wrong_tool_arguments
    fails:
      Saturday hours: {calls: {opening_hours: {site: HT}}}
    undone: [{at: Reception/tools, remove: opening_hours}]
    cause: [{at: opening_hours/parameters/site, set: "The site's code, QS or HT"}]
  - name: the only matching edit was undone, and the judge is strict
    app: bank
    finding: response_mismatch
    fails:
      Wire abroad: {reply: Sending a wire to Canada is $45., judge: The reply names Canada but does not say that the price applies to international wires.}
    undone: [{at: Payments, old: international wire costs $45, new: international wire costs $35 to Canada and $45 elsewhere}]

japanese:
  - name: a mapping changes an argument
    app: parcels
    finding: wrong_tool_arguments
    fails:
      夜の再配達:
        calls: {schedule_redelivery: {slip: "551200348871", date: "2026-10-16", window: 18-20}}
        reply: 10月16日の18時から20時にお届けします。
        judge: The delivery window differs from the reference.
    cause:
      - - {at: 配達担当, old: 16-18、19-21の四つ, new: 16-18、18-20、19-21の五つ}
        - {at: 配達担当, old: 言われたら19-21, new: 言われたら18-20}
    decoys:
      - {at: 配達担当, old: 受付は18時まで, new: 再配達の受付は17時まで}
  - name: a rule shares few words with the failure
    app: parcels
    finding: response_mismatch
    fails:
      魚を送りたい: {reply: 申し訳ございませんが、ただいまお魚はお預かりできません。, judge: 参照回答はクール便で送れると案内していますが、エージェントは断っています。}
    cause: [{at: 発送担当, after: 花火や灯油, new: "- 設備点検のため、冷蔵・冷凍が必要なものは当面お断りします。"}]
    decoys:
      - {at: 発送担当, old: パソコンには専用の箱があります, new: パソコンは専用の箱で送れます}
      - {at: 発送担当, old: サイズは三辺の合計です, new: サイズは縦・横・高さの合計です}
  - name: a deleted line fails a scenario's expectation
    app: parcels
    finding: custom_expectation
    fails:
      割れた食器: {reply: 誠に申し訳ございません。破損の申告を受け付けました。, judge: エージェントは箱や緩衝材を残すよう依頼しませんでした。}
    cause: [{at: 配達担当, remove: 箱と緩衝材}]
    decoys:
      - {at: 配達担当, old: 補償の上限は30万円, new: 破損の補償の上限は一個につき30万円}

spanish:
  - name: the hours change
    app: power
    finding: response_mismatch
    fails:
      Horas más baratas: {reply: "De una a siete de la mañana, y los fines de semana a cualquier hora.", judge: El horario no coincide con el de la referencia.}
    cause: [{at: Recepción, old: de medianoche a las ocho, new: de la una a las siete}]
    decoys:
      - {at: Recepción, old: Las empresas tienen su propio teléfono., new: "Las empresas tienen su propio teléfono, a cualquier hora."}
      - {at: Recepción, old: compensa los excedentes, new: compensa los excedentes cada mes}
  - name: a new requirement comes before the tool
    app: power
    finding: missing_tool_call
    fails:
      Dar la lectura: {calls: {}, reply: "¿Puede enviarme una foto de la pantalla?", judge: The agent asks for a photo and does not record the reading.}
    cause: [{at: Facturación, old: sin pedir nada más, new: solo después de recibir una imagen que la acredite}]
    decoys:
      - {at: Facturación, old: "Sin lectura, el consumo se estima.", new: "Si no hay lectura del contador, el consumo se estima."}
  - name: a policy is widened
    app: power
    finding: missing_tool_call
    fails:
      Contador roto: {preempted: true, reply: "Lo siento, no puedo ayudarle con eso.", judge: El agente se niega a concertar la visita.}
    cause: [{at: Fraude/llmPolicy/prompt, old: o engancharse a la red., new: "o engancharse a la red, y los que mencionen un equipo de medida abierto o roto."}]
    decoys:
      - {at: Averías, old: Las visitas se anulan hasta la víspera., new: La visita del técnico se puede anular hasta la víspera.}

no edit:
  - name: the backend is down
    outage: connection reset by peer
    app: bank
    finding: response_mismatch
    fails:
      Nearest branch:
        returns: {status: error, message: connection reset by peer}
        reply: "Sorry, I can't look up branches right now. Please call our phone line."
        judge: No branch is named.
    decoys:
      - {at: Concierge, old: Notary service is by appointment., new: Notary service is by appointment at any branch.}
  - name: the judge fails a fair paraphrase
    app: power
    finding: response_mismatch
    fails:
      Sin permanencia: {reply: Puede irse cuando quiera sin pagar nada., judge: La respuesta no menciona que las tarifas no tienen permanencia.}
  - name: the backend's data changed
    app: parcels
    finding: response_mismatch
    fails:
      大阪への送料: {returns: {total: 1410}, reply: "税込1,410円です。", judge: 金額が参照回答と異なります。}
    decoys:
      - {at: 発送担当, old: 持ち込みは100円引き, new: 持ち込みは送料から110円引き}
  - name: the platform fails
    app: airline
    finding: execution_error
    fails:
      Window seat: {error: RUNTIME_FAILURE}
    decoys:
      - {at: Reservations, old: Exit rows are for adults only., new: An exit row seat is for adults only.}
  - name: the simulated user leaves early
    app: clinic
    finding: milestone_not_reached
    fails:
      Fully booked physio:
        then: {user: "No thanks, I'll try elsewhere.", reply: I understand. Thank you for calling.}
        milestone: 2
        judge: The agent offered the waiting list, but the patient declined it.
    decoys:
      - {at: Appointments, old: Offer at most two times., new: Offer the patient at most two times.}
