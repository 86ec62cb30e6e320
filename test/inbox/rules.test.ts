import { parse } from 'yaml';
import { action } from '../services/storedActions';
import { clientFor, replicaOf, rowsOf, startGateway } from '../support/gateway';
import { startServer } from '../support/server';
import { until } from '../support/until';
import { signIn } from './support';

const NAMES = 'name price send pay typed edited counted kept shared moved'.split(' ');
let api, gateway, admin, config;
beforeAll(async () => {
	api = await startServer();
	api.respond = ({ body }) => (body.fails ? { status: 400, body: {} } : { body: {} });
	const route = (name) => ({
		...{ api: 'shop', method: 'POST', path: `/${name}`, sensitive: name === 'send' },
		...(name === 'typed' && { schema: { properties: { amount: { type: 'number' } } } }),
	});
	const routes = Object.fromEntries(NAMES.map((name) => [`shop.${name}`, route(name)]));
	config = {
		services: {
			custom_api: { apis: { shop: { base_url: api.url } }, routes },
			email: { host: '127.0.0.1', port: Number(new URL(api.url).port), from: 'bot@ours.example' },
		},
	};
	gateway = await startGateway(config);
	admin = await signIn(gateway, 'Boss', '--admin');
});
afterAll(() => Promise.all([gateway?.close(), api.close()]));

const row = (field1, operator1, value1) => ({ field1, operator1, value1 });
const textOf = ({ html }) => html.replace(/<[^>]*>/g, '');
const inputsOf = ({ html }) =>
	Object.fromEntries(
		[
			...html.matchAll(/<input[^>]* name="(\w+)" value="([^"]*)"/g),
			...html.matchAll(/<select[^>]* name="(\w+)">[^]*?value="(\w+)" selected/g),
		].map(([, name, value]) => [name, value.replaceAll('&quot;', '"')]),
	);
async function save(form, by = admin) {
	const reply = await by.post('/inbox/rules', { name: form.route, ...form });
	expect(reply.status === 303 || textOf(reply)).toBe(true);
	return /changed=(\w+)/.exec(reply.headers.get('location'))[1];
}
const opened = async (id, by = admin) => inputsOf(await by.get(`/inbox/rules/edit?id=${id}`));
const preview = (form) => admin.post('/inbox/rules/try', { name: 'Tried', ...form });
async function verdict(route, data, agent = gateway.agent) {
	const { error, result } = (await agent.post('/v1/actions/dry-run', action(route, data))).body;
	return error?.code ?? result.decision;
}
async function run(route, data, agent = gateway.agent) {
	const { error, status } = (await agent.execute(action(route, data))).body;
	return error?.code ?? status;
}
const review = async (route, kind) =>
	(
		await gateway.agent.post('/v1/approvals', {
			...action(route, { n: Math.random() }),
			on_approval: 'report',
			review: kind,
		})
	).body;

describe('a rule means what was typed', () => {
	test.each([
		['name', 'Özdemir', 'Ozturk'],
		['price', '19.90', '19.91'],
	])('Block if %s is %s', async (field, value, other) => {
		await save({ route: `shop.${field}`, ...row(field, 'is', value), effect: 'block' });
		expect(await verdict(`shop.${field}`, { [field]: value })).toBe('BLOCKED_ACTION');
		expect(await verdict(`shop.${field}`, { [field]: other })).toBe('allow');
	});

	test.each([
		['shop.send', { to: 'x@theirs.example, a@ours.example' }],
		['email.send', { cc: 'x@theirs.example' }],
		['email.send', { bcc: ['x@theirs.example'] }],
	])('Allow if to ends with our domain: %s with %j asks', async (route, outsider) => {
		const ours = row('to', 'endsWith', '@ours.example');
		await save({ name: `Ours ${Object.keys(outsider)}`, route, ...ours, effect: 'allow' });
		expect(await verdict(route, { to: 'a@ours.example' })).toBe('allow');
		expect(await verdict(route, { to: 'a@ours.example', ...outsider })).toBe('approve');
	});

	test.each([180, -500])('Allow if amount is at most 50: %d asks', async (amount) => {
		const small = row('amount', 'isAtMost', '50');
		await save({ name: `Small ${amount}`, route: 'shop.pay', ...small, effect: 'allow' });
		expect(await verdict('shop.pay', { amount: 50 })).toBe('allow');
		expect(await verdict('shop.pay', { amount })).toBe('approve');
	});
});

describe('the form', () => {
	const rule = { route: 'shop.typed', effect: 'block' };
	const limit = { route: 'shop.typed', kind: 'limit', per: '1d', of: 'amount' };

	test.each([
		[{ ...rule, ...row('amount', 'isAtMost', '50,00') }, 'amount is at most 50.'],
		[{ ...rule, ...row('amount', 'isAtMost', '1.000,50') }, 'amount is at most 1000.5.'],
		[{ ...rule, ...row('amount', 'is', '19,90') }, 'amount is 19.90.'],
		[{ ...rule, ...row('amount', 'isAtMost', '1.000') }, 'Value 1: does 1.000 mean 1000 or 1?'],
		[{ ...rule, ...row('amount', 'isAtMost', 'fifty') }, 'Value 1 must be a plain number'],
		[{ ...rule, ...row('Amount', 'isAtMost', '5') }, 'Did you mean “amount”?'],
		[{ ...rule, ...row('Amount', 'isAtMost', '5'), keep: 'Amount' }, 'when Amount is at most 5.'],
		[{ ...rule, route: 'shop.tpyed' }, 'Did you mean “shop.typed”?'],
		[{ ...rule, field12: 'file', operator12: 'is', value12: '"data.csv"' }, 'file is “data.csv”.'],
		[{ ...rule, when: 'data.a && !data.b' }, 'when data.a &amp;&amp; !data.b.'],
		[{ ...limit, max: '50,00' }, 'a total amount of 50 in 1 day'],
		[{ ...limit, max: '1,500' }, '“Of at most”: does 1,500 mean 1500 or 1.5?'],
		[{ ...limit, max: '5', count: '2,5' }, '“At most this many” must be a whole number'],
		[{ ...limit, max: '5', per: '7' }, '“In any period of” must be a time'],
	])('%j gives: %s', async (form, words) => expect(textOf(await preview(form))).toContain(words));

	test('an edit is audited and undone, once however often it is tapped, and overwrites no other in silence', async () => {
		const id = await save({
			route: 'shop.edited',
			...row('amount', 'isMoreThan', '1.2340'),
			effect: 'block',
		});
		const deputy = await signIn(gateway, 'Deputy', '--admin');
		const [mine, theirs] = [await opened(id), await opened(id, deputy)];
		expect(mine).toMatchObject({ value1: '1.2340', operator1: 'isMoreThan', effect: 'block' });
		await Promise.all([1, 2].map(() => save({ ...mine, value1: '100' })));
		expect(await verdict('shop.edited', { amount: 80 })).toBe('allow');

		const refused = await deputy.post('/inbox/rules', { ...theirs, value1: '7' });
		expect(textOf(refused)).toMatch(/Boss changed this rule[^]*more than 100/);
		expect([refused.status, inputsOf(refused).value1]).toEqual([409, '7']);
		expect((await deputy.post('/inbox/rules', { id, seen: theirs.seen, remove: '1' })).status).toBe(
			400,
		);

		const { html } = await admin.get(`/inbox/rules?changed=${id}`);
		const [, seen, revert] = /"seen" value="(\w+)"><button name="revert" value="(\w+)"/.exec(html);
		for (let tap = 0; tap < 2; tap++) await save({ id, seen, revert });
		expect(await verdict('shop.edited', { amount: 80 })).toBe('BLOCKED_ACTION');
		const types = () =>
			rowsOf(gateway, 'audit_entries')
				.filter(({ record_id }) => record_id === id)
				.map(({ type }) => type);
		await until(() => types().length >= 3);
		expect(types()).toEqual(['policy.added', 'policy.edited', 'policy.edited']);
	});
});

describe('a limit', () => {
	const limit = { kind: 'limit', per: '1d', when_exceeded: 'block' };

	test('starts from what ran, keeps its use when edited, and counts again if it counts something else', async () => {
		const route = 'shop.counted';
		for (const data of [{ amount: 10 }, { amount: 30 }, { amount: 500, fails: true }])
			await run(route, data);
		await review(route, 'if_held');
		const id = await save({ ...limit, route, count: '4' });
		expect([await run(route, { amount: 5 }), await run(route, { amount: 6 })]).toEqual([
			'completed',
			'LIMIT_EXCEEDED',
		]);
		await save({ ...(await opened(id)), name: 'Renamed', count: '5' });
		expect([await run(route, { amount: 7 }), await run(route, { amount: 8 })]).toEqual([
			'completed',
			'LIMIT_EXCEEDED',
		]);
		await save({
			...(await opened(id)),
			...row('amount', 'isAtLeast', '10'),
			count: '',
			of: 'amount',
			max: '60',
		});
		expect([await verdict(route, { amount: 20 }), await verdict(route, { amount: 21 })]).toEqual([
			'allow',
			'LIMIT_EXCEEDED',
		]);
	});

	test('counts each action once, also those that another replica runs while it is saved', async () => {
		const replica = replicaOf(gateway);
		await replica.start();
		const agents = [gateway.agent, clientFor(replica, gateway.agent.key)];
		let [sent, isSaved] = [0, false];
		const traffic = [...agents, ...agents].map(async (agent) => {
			for (let more = 5; more > 0; more -= Number(isSaved))
				await run('shop.shared', { n: ++sent, fails: sent % 3 === 0 }, agent);
		});
		await until(() => sent > 60);
		const id = await save({ ...limit, route: 'shop.shared', count: '100000' });
		isSaved = true;
		await Promise.all(traffic);
		const own = (table) => rowsOf(gateway, table).filter(({ name }) => name === `console:${id}`);
		const done = sent - Math.floor(sent / 3);
		await until(() => own('limit_usage').length >= done).finally(() => replica.stop());
		expect([own('limit_usage').length, Number(own('limit_totals')[0].count)]).toEqual([done, done]);
	});
});

describe('the preview', () => {
	test('knows that a reviewed tool runs alone only by its Allow', async () => {
		const id = await save({ route: 'n8n_tool.mail', effect: 'allow' });
		await review('n8n_tool.mail', 'unless_allowed');
		await review('n8n_tool.mail', 'if_held');
		expect(textOf(await preview({ id, remove: '1' }))).toContain(
			'1 that would now run alone would wait for a person',
		);
		await review('n8n_tool.post', 'unless_allowed');
		expect(textOf(await preview({ route: 'n8n_tool.post', effect: 'allow' }))).toContain(
			'1 that would now wait for a person would run alone',
		);
		expect(
			parse(await gateway.cli('policy', 'replay')).changed.filter(({ route }) =>
				route.startsWith('n8n_tool'),
			),
		).toEqual([]);
	});

	test('covers the route that an edit leaves, and a change of approvers', async () => {
		await run('shop.kept', {});
		const form = await opened(await save({ route: 'shop.kept', effect: 'approve' }));
		expect(textOf(await preview({ ...form, route: 'shop.moved' }))).toContain(
			'1 that would now wait for a person would run alone',
		);
		expect(textOf(await preview({ ...form, quorum: '2' }))).toContain('would need other approvers');
	});
});

test('the export gives the same verdicts from the config', async () => {
	await save({
		name: 'One each',
		route: 'shop.moved',
		kind: 'limit',
		per: '1d',
		count: '1',
		by: 'who',
	});
	const { policy } = parse(await gateway.cli('policy', 'export'));
	const other = await startGateway({ ...config, policy });
	const verdicts = async (one) => {
		const staging = await one.client('trial', 'agent', '--environment', 'staging');
		const said = [];
		for (const agent of [one.agent, staging])
			for (const who of ['ana', ' Ana', '']) said.push(await run('shop.moved', { who }, agent));
		for (const [route, data] of [
			['shop.name', { name: 'ÖZDEMIR' }],
			['shop.price', { price: 19.9 }],
			['shop.pay', { amount: '50.00' }],
			['shop.pay', { amount: 51 }],
		])
			said.push(await verdict(route, data, one.agent));
		return said;
	};
	expect(await verdicts(other).finally(() => other.close())).toEqual(await verdicts(gateway));
});
