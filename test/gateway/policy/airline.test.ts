import { replayCalls } from '../../../scripts/bench/airline';

const user = {
	user_id: 'kim',
	membership: 'silver',
	payment_methods: { credit_card_1: {}, credit_card_2: {}, certificate_1: {} },
};
const flight = { flight_number: 'X1', date: '2024-06-01', status: 'available' };
const booked = {
	reservation_id: 'R1',
	user_id: 'kim',
	cabin: 'economy',
	flights: [flight],
	passengers: [{}],
	total_baggages: 1,
	insurance: 'no',
	created_at: '2024-05-14T14:00:00',
};
const DATA = {
	book_reservation: {
		user_id: 'kim',
		cabin: 'economy',
		flights: [flight],
		passengers: [{}],
		payment_methods: [{ payment_id: 'credit_card_1' }],
		total_baggages: 3,
		nonfree_baggages: 1,
	},
	update_reservation_flights: {
		reservation_id: 'R1',
		cabin: 'business',
		flights: [flight],
		payment_id: 'credit_card_1',
	},
	update_reservation_baggages: {
		reservation_id: 'R1',
		total_baggages: 1,
		nonfree_baggages: 0,
		payment_id: 'credit_card_1',
	},
	update_reservation_passengers: { reservation_id: 'R1', passengers: [{}] },
	cancel_reservation: { reservation_id: 'R1' },
	send_certificate: { user_id: 'kim', amount: 50 },
};
const paidWith = (...ids) => ({ payment_methods: ids.map((payment_id) => ({ payment_id })) });
const CASES = [
	['book_reservation', {}, {}, ''],
	['book_reservation', paidWith('gift_card_9'), {}, 'known-payment-method'],
	['book_reservation', paidWith('credit_card_1', 'credit_card_2'), {}, 'payment-mix'],
	[
		'book_reservation',
		{ passengers: Array(6).fill({}), nonfree_baggages: 0 },
		{},
		'five-passengers',
	],
	['book_reservation', { nonfree_baggages: 0 }, {}, 'bag-allowance'],
	['update_reservation_baggages', {}, {}, ''],
	['update_reservation_baggages', { nonfree_baggages: 1 }, {}, 'bag-allowance'],
	['update_reservation_baggages', { total_baggages: 0 }, {}, 'bags-only-added'],
	['update_reservation_passengers', {}, {}, ''],
	['update_reservation_passengers', { passengers: [{}, {}] }, {}, 'passenger-count-fixed'],
	['update_reservation_flights', {}, { cabin: 'basic_economy' }, ''],
	[
		'update_reservation_flights',
		{ flights: [{ ...flight, date: '2024-06-02' }] },
		{ cabin: 'basic_economy' },
		'basic-economy-fixed',
	],
	['update_reservation_flights', { payment_id: 'certificate_1' }, {}, 'no-certificate-for-changes'],
	['cancel_reservation', {}, {}, 'not-refundable'],
	['cancel_reservation', {}, { created_at: '2024-05-14T16:00:00' }, ''],
	['cancel_reservation', {}, { insurance: 'yes' }, ''],
	['cancel_reservation', {}, { flights: [{ ...flight, status: 'cancelled' }] }, ''],
	[
		'cancel_reservation',
		{},
		{ cabin: 'business', flights: [{ ...flight, status: 'landed' }] },
		'already-flown',
	],
	['cancel_reservation', { reservation_id: 'R2' }, {}, 'own-records-only'],
	['send_certificate', {}, {}, ''],
	['send_certificate', { user_id: 'lee' }, {}, 'own-records-only'],
];

test('examples/airline.yaml stops each kind of breach, and nothing else', async () => {
	const calls = CASES.map(([tool, data, reservation]) => ({
		customer: 'kim',
		tool,
		data: { ...DATA[tool], ...data },
		user,
		reservation: { ...booked, ...reservation },
	}));
	const replayed = await replayCalls(calls);
	expect(replayed).toMatchObject(
		CASES.map(([, , , rule]) => ({ rule, ran: rule === '', ranForAnother: false })),
	);
});
