# The gateway's config for refunds.json. Change the paths and fields to fit your billing API, then:
#
#   export BILLING_URL=https://billing.example.com/v2 BILLING_TOKEN=your-token
#   HERMES_CONFIG=examples/refunds.yaml hermes-gateway serve
#
# With `npm start`, export the same two variables and copy this file to .hermes/hermes.yaml.
# GET /orders/1001 is expected to give {"customer": "ana@example.com", "total": 60, "refunded": 0}.

policy:
  lookups:
    # The order is read before each refund. Rules know it as facts.order.
    order: { for: billing.refund, route: billing.get_order, data: { order_id: data.order_id } }
  rules:
    # context.customer comes from the workflow, where the agent cannot change it.
    - name: own-orders
      route: billing.refund
      conditions:
        - { field: facts.order.customer, operator: isNot, value_of: context.customer }
      effect: block
      message: This customer has no such order.
    - name: no-more-than-paid
      route: billing.refund
      when: data.amount > facts.order.total - facts.order.refunded
      effect: block
      message: That is more than is left to refund on this order.
    # The threshold. A refund that this rule does not allow waits for a person.
    - name: small-refunds
      route: billing.refund
      conditions:
        - { field: amount, operator: isAtMost, value: 50 }
      effect: allow
  limits:
    - name: per-customer
      route: billing.refund
      per: 7d
      count: 2
      by: context.customer
      when_exceeded: approve
      message: This customer has already had two refunds this week.
    # Caps what all refunds can add up to. Approved ones count too.
    - name: daily-refunds
      route: billing.refund
      per: 24h
      sum: { of: data.amount, max: 2000 }
  repeats:
    # A model that repeats itself in the next turn does not pay twice.
    - { route: billing.refund, within: 24h, effect: approve }

services:
  custom_api:
    apis:
      billing:
        base_url: ${BILLING_URL}
        headers: { Authorization: 'Bearer ${BILLING_TOKEN}' }
        # Leaves no way to this API that skips the rules above.
        named_routes_only: true
    routes:
      billing.get_order:
        api: billing
        method: GET
        path: /orders/{order_id}
        lookup_only: true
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
