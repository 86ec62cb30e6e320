import fc from 'fast-check';
import { HermesError } from '../../../core/error';
import { sha256 } from '../../../core/json';
import { proposalOf } from '../../../gateway/src/policy/judge';
import { chargesFor } from '../../../gateway/src/policy/limits';
import { policySchema } from '../../../gateway/src/policy/schema';

const situationOf = (data, facts = {}) => ({
	caller: { name: 'bot', role: 'agent' },
	action: { action: 'send', target_service: 'shop', operation: 'send', data },
	form: { data },
	facts,
	now: new Date('2026-12-31T07:00:00Z'),
});
const ruleOf = (rule) =>
	policySchema.parse({ rules: [{ name: 'a', route: '*', effect: 'allow', ...rule }] }).rules[0];
function answer(rule, data, facts = {}, isStrict = false) {
	const given = ruleOf(rule).test(proposalOf(situationOf(data, facts)), isStrict);
	return given.doubt ?? given;
}
const OURS = 'data.to.endsWith("@ours.example")';
const ALL_OURS = 'recipients.all(r, r.endsWith("@ours.example"))';
const to = 'a@ours.example';

test.each([
	['data.amount.value <= facts.capture.amount.value', { amount: { value: '1000.00' } }, false],
	['data.amount.value <= facts.capture.amount.value', { amount: { value: '9.00' } }, true],
	['"40" == 40 && "19.90" == "19.9" && "40" in [40] && "9" < 10', {}, true],
	['data.a in ["19.9", "x"]', { a: 19.9 }, true],
	['data.a <= "25.00"', { a: '1,200' }, 'a is not a plain number'],
	['data.a != "19.90"', { a: '19,90' }, 'a is not a plain number'],
	['0.2 <= 0.3 - 0.1 && 1000.3 - 1000.1 == 0.2 && data.a * 3 == 3.3', { a: '1.10' }, true],
	['data.a + data.b == 30', { a: '10', b: '20.00' }, true],
	['data.a + data.b > 30', { a: '5', b: '007' }, 'b is not a plain number'],
	['string(data.a) + data.b == "1020"', { a: '10', b: '20' }, true],
	['data.a < "2027-01-01"', { a: '2026-12-31' }, true],
	['50 >= data.a', { a: -500 }, 'a is negative'],
	['data.items.all(i, i.price < 50)', { items: [{ price: '-1' }] }, 'items.price is negative'],
	['data.a <= 50 && data.a >= -10', { a: -5 }, true],
	['data.a % 2 == 1 && data.b % 0.05 == 0', { a: 7, b: 1.15 }, true],
	['data.amount <= 50', {}, 'amount is missing'],
	['data[facts.capture.amount.value] == 1', {}, 'data has no such entry'],
	['has(facts.unasked)', {}, 'facts.unasked cannot be read'],
	['timestamp(data.at) < now', { at: 'soon' }, 'at cannot be read'],
	['now - timestamp(data.at) > duration("30d")', { at: '2026-12-31T06:00:30.123456+00:00' }, false],
	['now - timestamp(data.at) > duration("1d1h")', { at: '2026-12-30 05:59:59.1234567891z' }, true],
	[ALL_OURS, { guests: [{ mail: to }] }, true],
	[ALL_OURS, { to, note: 'x@theirs.example' }, false],
	[ALL_OURS, {}, 'recipients is missing'],
	[`size(recipients) == 0 || ${ALL_OURS}`, {}, true],
	[OURS, { to: `x@theirs.example, ${to}` }, false],
	[OURS, { to, bcc: ['x@theirs.example'] }, false],
	[OURS, { to, cc: ['b@ours.example'], bcc: '' }, true],
	[`${OURS} && has(data.cc)`, { to, cc: 'x@theirs.example' }, true],
])('%s on %j gives %s', (when, data, expected) => {
	const facts = { capture: { amount: { value: '25.00' } }, unasked: null };
	expect(answer({ when }, data, facts)).toBe(expected);
});

test('one address of several holds an action back', () => {
	expect(answer({ when: OURS }, { to: `${to}, x@theirs.example` }, {}, true)).toBe(true);
});

test.each([
	'now.getHours("Europe/Berln") > 8',
	'now > timestamp("yesterday")',
	'now - duration("a month") > now',
	'data.a > 1 / (1 - 1)',
	'data.a % 0 == 1',
])('%s is refused at load', (when) => {
	expect(() => ruleOf({ when })).toThrow('is not usable CEL');
});

test.each([
	['7', [7, '7', '7.0', '+7']],
	['ana', [' Ana', 'A\u200bna']],
	['+15550100123', ['+15550100123']],
	['νίκος', ['Νίκος', 'νίκοσ']],
])('a limit keeps the stored account %s for %j', (name, spellings) => {
	const limits = [{ name: 'l', route: '*', per: '1h', count: 1, by: 'data.who' }];
	const rulebook = { config: { policy: policySchema.parse({ limits }) }, handlers: new Map() };
	for (const who of spellings)
		expect(chargesFor(rulebook, situationOf({ who }))).toMatchObject([
			{ account: `l:${sha256(name).slice(0, 32)}` },
		]);
	expect(chargesFor(rulebook, situationOf({}))).toBeInstanceOf(HermesError);
});

test('a comparison has one verdict as a row and as CEL', () => {
	const signs = {
		is: '==',
		isNot: '!=',
		isAtMost: '<=',
		isLessThan: '<',
		isAtLeast: '>=',
		isMoreThan: '>',
	};
	const amount = fc
		.oneof(fc.integer({ min: -3, max: 3 }), fc.integer({ min: -1e6, max: 1e6 }))
		.chain((cents) => fc.constantFrom(cents / 100, String(cents / 100), (cents / 100).toFixed(3)));
	const given = fc.oneof({ weight: 9, arbitrary: amount }, fc.constantFrom('1,200', undefined));
	fc.assert(
		fc.property(fc.constantFrom(...Object.keys(signs)), given, amount, (operator, a, value) => {
			const data = a === undefined ? {} : { a };
			expect(answer({ when: `data.a ${signs[operator]} ${JSON.stringify(value)}` }, data)).toBe(
				answer({ conditions: [{ field: 'a', operator, value }] }, data),
			);
		}),
		{ seed: 26, numRuns: 500 },
	);
});
