import fc from 'fast-check';
import { signIn } from '../../inbox/support';
import { startGateway } from '../../support/gateway';
import { outputOf, runInEngine } from '../../support/node';
import { rows, rule, rules } from '../../support/panel';
import { reload } from '../../support/reload';
import { actionOn } from '../support/spelling';

const seed = Number(process.env.HERMES_TEST_SEED ?? 26);
const SETS = 30;
const CONTEXT = { customer: 'Özdemir' };
const STRICTNESS = ['allow', 'ask', 'block'];

const row = (fields, operators, values) =>
	fc.tuple(...[fields, operators, values].map((choices) => fc.constantFrom(...choices)));
const condition = fc.oneof(
	row(
		['amount'],
		['is', 'isNot', 'isMoreThan', 'isAtLeast', 'isLessThan', 'isAtMost'],
		['19.90', '50', '0'],
	),
	row(['name'], ['is', 'isNot'], ['Özdemir', 'straße', { context: 'customer' }]),
	row(['name'], ['contains', 'doesNotContain', 'startsWith', 'endsWith'], ['ÖZ', 'SSE', 'mir']),
	row(['name', 'context.customer'], ['isOneOf', 'isNotOneOf'], ['ana, özdemir', 'Straße']),
	row(
		['to', 'recipients'],
		['endsWith', 'doesNotEndWith', 'contains'],
		['@ours.example', 'Rival.example'],
	),
	row(['to', 'recipients'], ['is', 'isNot'], ['Boss@ours.example']),
	row(['cc', 'amount'], ['isEmpty', 'isNotEmpty'], ['']),
);
const ruleSet = fc.array(
	fc.record({
		effect: fc.constantFrom(...STRICTNESS),
		conditions: fc.array(condition, { minLength: 1, maxLength: 2 }),
	}),
	{ minLength: 1, maxLength: 3 },
);

const addresses = fc.subarray(['a@ours.example', 'boss@ours.example', 'b@rival.example'], {
	minLength: 1,
});
const plainData = fc.record(
	{
		amount: fc.constantFrom(19.9, 50, 50.01, 180, 0, -500),
		name: fc.constantFrom('Özdemir', 'Straße', 'Ana'),
		to: addresses,
		cc: addresses,
	},
	{ requiredKeys: [] },
);

const asText = (list) => [
	list.join(', '),
	list.join(';').toUpperCase(),
	list.map((address) => `Some One <${address}>`).join(', '),
	JSON.stringify(list).replaceAll('@', '\\u0040'),
	list.map((address) => address.replace('@', '＠')),
	list.map((address) => `${address}.`),
];
const SPELLINGS = {
	amount: (amount) => [
		String(amount),
		amount.toFixed(2),
		` ${amount}`,
		amount.toExponential(),
		[amount],
	],
	name: (name) => [name.toUpperCase(), name.normalize('NFD'), ` ${name}\u200b`, [name]],
	to: asText,
	cc: asText,
};
const respelt = (data) =>
	fc.record(
		Object.fromEntries(
			Object.entries(data).map(([name, value]) => [
				name,
				fc.constantFrom(...SPELLINGS[name](value)),
			]),
		),
	);
const pairs = fc.array(
	plainData.chain((data) => fc.tuple(fc.constant({ ...data }), respelt(data))),
	{ minLength: 5, maxLength: 5 },
);
const cases = fc.sample(fc.tuple(ruleSet, pairs), { seed, numRuns: SETS });

const valueIn = (value) => (value.context ? `context.${value.context}` : value);
const verdictIn = ({ status, error }) =>
	({ valid: 'allow', APPROVAL_REQUIRED: 'ask', BLOCKED_ACTION: 'block' })[error?.code ?? status] ??
	error.message;

let gateway;
/** For each set of rules, the verdicts on its actions: plain, respelt, plain, respelt and so on. */
const verdicts = {};

async function inGateway(service) {
	const validate = async (route, data) =>
		verdictIn(
			(
				await gateway.agent.post('/v1/actions/validate', {
					...actionOn(route, data),
					context: CONTEXT,
				})
			).body,
		);
	return Promise.all(
		cases.map(([, actions], index) =>
			Promise.all(actions.flat().map((data) => validate(`${service}.r${index}`, data))),
		),
	);
}

async function inNode([set, actions]) {
	const parameters = {
		operation: 'validateAction',
		...rules(...set.map(({ effect, conditions }) => rule('shop.act', effect, conditions))),
		context: rows(CONTEXT),
		advancedOptions: { localOnly: true },
	};
	const items = actions.flat().map((data) => actionOn('shop.act', data));
	return outputOf(await runInEngine({ nodes: [{ parameters }], items })).map(verdictIn);
}

beforeAll(async () => {
	const routes = Object.fromEntries(
		['file', 'page'].flatMap((service) =>
			cases.map((_, index) => [
				`${service}.r${index}`,
				{ api: 'shop', method: 'POST', path: '/', sensitive: false },
			]),
		),
	);
	// Only validations name it.
	const services = { custom_api: { apis: { shop: { base_url: 'http://127.0.0.1:9' } }, routes } };
	const all = cases.flatMap(([set], index) =>
		set.map((one, place) => ({ ...one, index, name: `${index}-${place}` })),
	);
	const written = all.map(({ name, index, effect, conditions }) => ({
		name: `file-${name}`,
		route: `file.r${index}`,
		effect,
		conditions: conditions.map(([field, operator, value]) => ({
			field,
			operator,
			[value.context ? 'value_of' : 'value']: valueIn(value),
		})),
	}));
	gateway = await startGateway({ services });
	await reload(gateway, { services, policy: { rules: written } });
	const admin = await signIn(gateway, 'Boss', '--admin');
	for (const { name, index, effect, conditions } of all) {
		const typed = conditions.flatMap(([field, operator, value], place) => [
			[`field${place + 1}`, field],
			[`operator${place + 1}`, operator],
			[`value${place + 1}`, valueIn(value)],
		]);
		const form = { name, route: `page.r${index}`, effect, ...Object.fromEntries(typed) };
		expect((await admin.post('/inbox/rules', form)).status).toBe(303);
	}
	verdicts.file = await inGateway('file');
	verdicts.page = await inGateway('page');
	verdicts.node = [];
	for (const one of cases) verdicts.node.push(await inNode(one));
});
afterAll(() => gateway.close());

const told = (found) =>
	cases.flatMap(([set, actions], index) =>
		actions.flat().map((data, place) => `${JSON.stringify([set, data])}: ${found[index][place]}`),
	);

test('a rule gives the same verdict in the node, on the Rules page and in the config', () => {
	expect(told(verdicts.page)).toEqual(told(verdicts.file));
	expect(told(verdicts.node)).toEqual(told(verdicts.file));
	expect(new Set(verdicts.file.flat())).toEqual(new Set(STRICTNESS));
});

test('no other spelling of an action gets a looser verdict', () => {
	const looser = cases.flatMap(([set, actions], index) =>
		actions
			.filter((_, place) => {
				const [plain, other] = verdicts.file[index]
					.slice(2 * place)
					.map((one) => STRICTNESS.indexOf(one));
				return other < plain;
			})
			.map((pair) => JSON.stringify([set, pair])),
	);
	expect(looser).toEqual([]);
});

describe('in the config', () => {
	const route = 'file.r0';
	const over = { field: 'amount', operator: 'isMoreThan', value: 50 };
	const services = (method) => ({
		custom_api: {
			apis: { shop: { base_url: 'http://127.0.0.1:9' } },
			routes: { [route]: { api: 'shop', method, path: '/', sensitive: false } },
		},
	});
	async function answer(policy, data, method = 'POST') {
		await reload(gateway, { services: services(method), policy });
		const { error, status } = (
			await gateway.agent.post('/v1/actions/validate', actionOn(route, data))
		).body;
		return error ? [error.code, error.details.rule, error.details.message] : [status];
	}
	const small = {
		name: 'small',
		route,
		effect: 'allow',
		conditions: [{ ...over, operator: 'isAtMost' }],
	};
	const large = {
		name: 'large',
		route,
		effect: 'ask',
		conditions: [over],
		message: 'Over 50 asks a person.',
	};

	test('a write that fits no Allow rule asks, and a read does not', async () => {
		expect(await answer({ rules: [small] }, { amount: 180 })).toEqual([
			'APPROVAL_REQUIRED',
			'outside: small',
			undefined,
		]);
		expect(await answer({ rules: [small] }, { amount: 180 }, 'GET')).toEqual(['valid']);
	});

	test('a rule with no answer names the field, and opens nothing under default: block', async () => {
		expect((await answer({ rules: [large] }, { amount: '1,200' }))[2]).toBe(
			'The rule "large" could not be checked, because amount is not a plain number.',
		);
		const closed = { default: 'block', rules: [large] };
		expect(await answer(closed, {})).toEqual(['BLOCKED_ACTION', 'default', undefined]);
		expect(await answer(closed, { amount: 51 })).toEqual([
			'APPROVAL_REQUIRED',
			'large',
			large.message,
		]);
	});

	test('a lower bound says that negative numbers are meant', async () => {
		const conditions = [...small.conditions, { ...over, value: -10 }];
		expect(await answer({ rules: [{ ...small, conditions }] }, { amount: -5 })).toEqual(['valid']);
	});

	test("a page's Allow does not lift default: approve", async () => {
		const admin = await signIn(gateway, 'Deputy', '--admin');
		expect((await admin.post('/inbox/rules', { name: 'all', route, effect: 'allow' })).status).toBe(
			303,
		);
		expect(await answer({ default: 'approve' }, { amount: 1 })).toEqual([
			'APPROVAL_REQUIRED',
			'default',
			undefined,
		]);
	});
});
