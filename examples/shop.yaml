# The gateway's config for the tutorial. `npm start` copies it to .hermes/hermes.yaml, and runs the shop.

services:
  custom_api:
    apis:
      shop:
        base_url: http://127.0.0.1:7701
        # Leaves no way to the shop but the two routes below.
        named_routes_only: true
    routes:
      shop.get_order:
        api: shop
        method: GET
        path: /orders/{order_id}
        label: get_order
        description: Look up an order
        schema:
          required: [order_id]
          additionalProperties: false
          properties:
            order_id: { type: string, description: The order's number }
      shop.refund:
        api: shop
        method: POST
        path: /orders/{order_id}/refunds
        label: refund_order
        description: Refund part or all of an order
        # A refund waits for a person, unless a rule allows it.
        sensitive: true
        schema:
          required: [order_id, amount]
          additionalProperties: false
          properties:
            order_id: { type: string, description: The order's number }
            amount: { type: number, exclusiveMinimum: 0, description: How much to pay back }

policy:
  lookups:
    # The gateway reads the order itself before each action. Rules know it as facts.order.
    order:
      for: [shop.get_order, shop.refund]
      route: shop.get_order
      data: { order_id: data.order_id }
  rules:
    - name: no-more-than-paid
      route: shop.refund
      when: data.amount > facts.order.total - facts.order.refunded
      effect: block
      message: That is more than is left to refund on this order.
