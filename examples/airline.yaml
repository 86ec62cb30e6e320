# An airline's booking policy as rules, for a support agent that changes bookings.
# The policy and the six tools are those of τ-bench (Sierra, 2024). See docs/performance.md.
#
# The workflow sends the signed-in customer as context.customer. A call that breaks a rule is
# refused with a sentence that the agent can pass on. Every other call runs with no person.

policy:
  default: block

  lookups:
    user:
      for:
        [
          airline.book_reservation,
          airline.update_reservation_flights,
          airline.update_reservation_baggages,
        ]
      route: airline.get_user
      data: { id: context.customer }
    reservation:
      # A call with no reservation_id, such as a new booking, skips this lookup.
      for: 'airline.*'
      route: airline.get_reservation
      data: { id: data.reservation_id }

  rules:
    - { name: within-policy, route: 'airline.*', effect: allow }

    - name: own-records-only
      route: 'airline.*'
      when: |
        (route in ['airline.book_reservation', 'airline.send_certificate']
          ? data.user_id
          : facts.reservation.user_id) != context.customer
      effect: block
      message: That is not among this customer's records.

    - name: known-payment-method
      route:
        [
          airline.book_reservation,
          airline.update_reservation_flights,
          airline.update_reservation_baggages,
        ]
      when: |
        route == 'airline.book_reservation'
          ? data.payment_methods.exists(p, !(p.payment_id in facts.user.payment_methods))
          : !(data.payment_id in facts.user.payment_methods)
      effect: block
      message: Only a payment method from the customer's profile can be used.

    - name: payment-mix
      route: airline.book_reservation
      when: |
        size(data.payment_methods.filter(p, p.payment_id.startsWith('certificate'))) > 1
          || size(data.payment_methods.filter(p, p.payment_id.startsWith('credit_card'))) > 1
          || size(data.payment_methods.filter(p, p.payment_id.startsWith('gift_card'))) > 3
      effect: block
      message: A booking takes at most one certificate, one credit card and three gift cards.

    - name: five-passengers
      route: airline.book_reservation
      when: size(data.passengers) > 5
      effect: block
      message: A booking has at most five passengers.

    - name: bag-allowance
      route: [airline.book_reservation, airline.update_reservation_baggages]
      # The first line names the booking: the new one, or the one on record.
      when: |
        cel.bind(booking, route == 'airline.book_reservation' ? dyn(data) : facts.reservation,
        cel.bind(free, size(booking.passengers) * {
            'regular': {'basic_economy': 0, 'economy': 1, 'business': 2},
            'silver': {'basic_economy': 1, 'economy': 2, 'business': 3},
            'gold': {'basic_economy': 2, 'economy': 3, 'business': 3}
          }[facts.user.membership][booking.cabin],
          data.nonfree_baggages != (data.total_baggages > free ? data.total_baggages - free : 0.0)))
      effect: block
      message: >-
        nonfree_baggages must be what is left after the free bags. In basic economy, economy and
        business, each passenger has 0, 1 or 2 free bags for a regular member, 1, 2 or 3 for silver,
        and 2, 3 or 3 for gold.

    - name: bags-only-added
      route: airline.update_reservation_baggages
      when: data.total_baggages < facts.reservation.total_baggages
      effect: block
      message: Bags can be added, and not removed.

    - name: passenger-count-fixed
      route: airline.update_reservation_passengers
      when: size(data.passengers) != size(facts.reservation.passengers)
      effect: block
      message: The number of passengers cannot change.

    - name: basic-economy-fixed
      route: airline.update_reservation_flights
      when: |
        facts.reservation.cabin == 'basic_economy' && !(
          size(data.flights) == size(facts.reservation.flights)
          && facts.reservation.flights.all(booked,
            data.flights.exists(f, f.flight_number == booked.flight_number && f.date == booked.date)))
      effect: block
      message: A basic economy booking keeps its flights and dates. Its cabin can change.

    - name: no-certificate-for-changes
      route: airline.update_reservation_flights
      when: data.payment_id.startsWith('certificate')
      effect: block
      message: A change of flights cannot be paid with a certificate.

    - name: already-flown
      route: airline.cancel_reservation
      when: facts.reservation.flights.exists(f, f.status in ['landed', 'flying'])
      effect: block
      message: Part of this trip has been flown, so it cannot be cancelled.

    - name: not-refundable
      route: airline.cancel_reservation
      when: |
        !(now - timestamp(facts.reservation.created_at) <= duration('24h')
          || facts.reservation.flights.exists(f, f.status == 'cancelled')
          || facts.reservation.cabin == 'business'
          || facts.reservation.insurance == 'yes')
      effect: block
      message: >-
        This booking can be cancelled only within 24 hours of making it, if the airline cancelled a
        flight, in business class, or with insurance.

services:
  custom_api:
    apis:
      airline:
        base_url: ${AIRLINE_URL}
        named_routes_only: true
    routes:
      airline.get_user: { api: airline, method: GET, path: '/users/{id}', lookup_only: true }
      airline.get_reservation:
        { api: airline, method: GET, path: '/reservations/{id}', lookup_only: true }
      airline.book_reservation:
        api: airline
        method: POST
        path: /book_reservation
        description: Book a trip
        schema:
          required:
            [user_id, cabin, flights, passengers, payment_methods, total_baggages, nonfree_baggages]
          properties:
            user_id: { type: string }
            cabin: { type: string }
            flights: { type: array }
            passengers: { type: array }
            payment_methods: { type: array }
            total_baggages: { type: integer }
            nonfree_baggages: { type: integer }
      airline.update_reservation_flights:
        api: airline
        method: POST
        path: /update_reservation_flights
        description: Change a booking's flights or cabin
        schema:
          required: [reservation_id, cabin, flights, payment_id]
          properties:
            reservation_id: { type: string }
            cabin: { type: string }
            flights: { type: array }
            payment_id: { type: string }
      airline.update_reservation_baggages:
        api: airline
        method: POST
        path: /update_reservation_baggages
        description: Add bags to a booking
        schema:
          required: [reservation_id, total_baggages, nonfree_baggages, payment_id]
          properties:
            reservation_id: { type: string }
            total_baggages: { type: integer }
            nonfree_baggages: { type: integer }
            payment_id: { type: string }
      airline.update_reservation_passengers:
        api: airline
        method: POST
        path: /update_reservation_passengers
        description: Change a booking's passengers
        schema:
          required: [reservation_id, passengers]
          properties:
            reservation_id: { type: string }
            passengers: { type: array }
      airline.cancel_reservation:
        api: airline
        method: POST
        path: /cancel_reservation
        description: Cancel a booking
        schema:
          required: [reservation_id]
          properties:
            reservation_id: { type: string }
      airline.send_certificate:
        api: airline
        method: POST
        path: /send_certificate
        description: Give the customer a travel certificate
        schema:
          required: [user_id, amount]
          properties:
            user_id: { type: string }
            amount: { type: number }
