import { rowsOf, startGateway } from '../support/gateway';
import { actionOn } from '../gateway/support/spelling';
import { signIn } from './support';

const ROUTES = ['refund', 'mixed', 'pay', 'held', 'note', 'mail'];
let gateway, admin;
beforeAll(async () => {
	const routes = Object.fromEntries(
		ROUTES.map((name) => [`shop.${name}`, { api: 'shop', method: 'POST', path: `/${name}` }]),
	);
	gateway = await startGateway({
		// Nothing is run, so nothing calls it.
		services: { custom_api: { apis: { shop: { base_url: 'http://127.0.0.1:9' } }, routes } },
		policy: { rules: [{ name: 'always', route: 'shop.held', effect: 'ask' }] },
	});
	admin = await signIn(gateway, 'Boss', '--admin');
});
afterAll(() => gateway.close());

async function decided(route, data, decision = 'approve') {
	const { body } = await gateway.agent.post('/v1/approvals', actionOn(route, data));
	await gateway.approver.decide(body.result.approval_id, decision);
}
const approve = (route, length, dataOf) =>
	Promise.all(Array.from({ length }, (_, index) => decided(route, dataOf(index))));

/** The rows with which the suggestion for the route fills the form in. */
async function suggested(route) {
	const { html } = await admin.get('/inbox/rules');
	const form = [...html.matchAll(/rules\/new\?([^"]+)/g)]
		.map(([, query]) => new URLSearchParams(query.replaceAll('&amp;', '&')))
		.find((query) => query.get('route') === route);
	const rows = [...(form?.keys() ?? [])].filter((name) => name.startsWith('field'));
	return (
		form &&
		rows.map((name) =>
			['field', 'operator', 'value']
				.map((part) => form.get(part + name.slice(5)))
				.join(' ')
				.trim(),
		)
	);
}

test('one needs 20 approvals, stops below a rejection, and applies nothing itself', async () => {
	await approve('shop.refund', 19, (index) => ({ order_id: 7000 + index, amount: 61 + index }));
	await decided('shop.refund', { order_id: 1, amount: 82 }, 'reject');
	await decided('shop.refund', { order_id: 2, amount: 85 });
	expect(await suggested('shop.refund')).toBeUndefined();
	await decided('shop.refund', { order_id: 3, amount: '80.00' });
	expect(await suggested('shop.refund')).toEqual(['amount isAtMost 80']);
	expect(rowsOf(gateway, 'console_rules')).toEqual([]);
});

test('mails to colleagues suggest their domain alone', async () => {
	await approve('email.send', 25, (index) => ({ to: `c${index}@ours.example`, subject: 'Hi' }));
	expect(await suggested('email.send')).toEqual(['recipients endsWith @ours.example']);
});

test('every number is bounded, in one currency, and no single large approval sets the bound', async () => {
	const refund = (index) => ({
		amount: 10 + index,
		currency: 'EUR',
		lines: [{ count: 1 + (index % 3) }],
	});
	await approve('shop.mixed', 22, refund);
	await decided('shop.mixed', { ...refund(0), amount: 4800, currency: 'JPY' });
	await decided('shop.mixed', { ...refund(0), amount: 900 });
	await decided('shop.mixed', { ...refund(0), fee: 5 });
	expect(await suggested('shop.mixed')).toEqual([
		'currency is eur',
		'fee isEmpty',
		'amount isAtMost 31',
		'lines.count isAtMost 3',
	]);
});

test.each([
	['a rule asks anyway', 'shop.held', () => ({ amount: 5 })],
	['each went to another account', 'shop.pay', (index) => ({ amount: 5, iban: `DE${index}X` })],
	['anyone can get such an address', 'shop.mail', (index) => ({ to: `c${index}@gmail.com` })],
	['nothing could bound it', 'shop.note', (index) => ({ text: `Note ${index}` })],
])('there is none if %s', async (_, route, dataOf) => {
	await approve(route, 21, dataOf);
	expect(await suggested(route)).toBeUndefined();
});
