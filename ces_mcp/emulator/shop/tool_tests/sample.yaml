# The sample app's tool tests. The last fails, since an edit to the app changed the price.
tests:
  - name: An order is found
    tool: lookup_order
    args: {order_id: A-1001}
    expectations:
      response:
        - {path: $.result.status, operator: equals, value: shipped}
        - {path: $.result.days_to_delivery, operator: less_than, value: 5}

  - name: A voucher in lower case is refused
    tool: redeem_voucher
    args: {code: trail20}
    expectations:
      response:
        - {path: $.result.status, operator: equals, value: error}
        - {path: $.result.error_message, operator: contains, value: Unknown voucher}

  - name: An address is changed
    tool: customer_records_update_address
    args: {order_id: A-1002, address: 5 Sample Street}
    variables: {order_id: A-1002}
    expectations:
      response:
        - {path: $.updated, operator: equals, value: true}
      variables:
        - {path: order_id, operator: is_not_null}

  - name: Express delivery has its price
    tool: quote_delivery
    args: {speed: express}
    expectations:
      response:
        - {path: $.result.price, operator: equals, value: 12.5}
