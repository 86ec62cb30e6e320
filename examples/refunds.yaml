# The gateway's config for refunds.json. Change `path` and `schema` to fit your billing API, then:
#
#   export BILLING_URL=https://billing.example.com/v2 BILLING_TOKEN=your-token
#   HERMES_CONFIG=examples/refunds.yaml hermes-gateway serve
#
# With `npm start`, export the same two variables and copy this file to .hermes/hermes.yaml.

policy:
  rules:
    # The threshold. A refund that this rule does not allow waits for a person.
    - name: small-refunds
      route: billing.refund
      when: data.amount <= 50
      effect: allow
  limits:
    # Caps what many small refunds can add up to. Approved ones count too.
    - name: daily-refunds
      route: billing.refund
      per: 24h
      sum: { of: data.amount, max: 2000 }

services:
  custom_api:
    apis:
      billing:
        base_url: ${BILLING_URL}
        headers: { Authorization: 'Bearer ${BILLING_TOKEN}' }
        # Leaves no way to this API that skips the rules above.
        named_routes_only: true
    routes:
      billing.refund:
        api: billing
        method: POST
        path: /orders/{order_id}/refunds
        label: refund_order
        description: Refund part or all of an order
        sensitive: true
        schema:
          required: [order_id, amount]
          additionalProperties: false
          properties:
            order_id: { type: string }
            amount: { type: number, exclusiveMinimum: 0 }
            reason: { type: string }
