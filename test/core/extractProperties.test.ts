import fc from 'fast-check';
import { built } from '../../scripts/lib/engine/built';
import {
	anyAction,
	anyCalls,
	anyItem,
	anyReasoning,
	anySpelling,
	anySurroundings,
} from './wrappings';

const { extractActions, HermesError, readAction } = built;

// FUZZ_SECONDS=100 gives each property that long, with a new seed.
const fuzzMs = Number(process.env.FUZZ_SECONDS ?? 0) * 1000;
const check = (property) =>
	fc.assert(
		property,
		fuzzMs ? { numRuns: 1e9, interruptAfterTimeLimit: fuzzMs } : { seed: 7, numRuns: 400 },
	);
jest.setTimeout(60_000 + fuzzMs);

const anyPlan = fc.oneof(anyAction, fc.array(anyAction, { minLength: 1, maxLength: 3 }));

test('any action or list, in any wrapping, reads back equal', () => {
	check(
		fc.property(
			anyPlan,
			anySpelling,
			anySurroundings,
			anyItem,
			(plan, spell, [before, after], item) => {
				const found = extractActions(item(before + spell(plan) + after));
				const actions = found.drafts?.map(readAction) ?? found.message;
				expect(JSON.stringify(actions)).toBe(JSON.stringify([plan].flat()));
			},
		),
	);
});

test('no cut-off prefix gives an action, or lets fallbacks make one', () => {
	check(
		fc.property(anyPlan, anySpelling, anySurroundings, anyItem, (plan, spell, [before], item) => {
			const whole = spell(plan);
			for (let length = 0; length < whole.length; length += length % 7 === 0 ? 1 : 3) {
				const found = extractActions(item(before + whole.slice(0, length)));
				if (found.drafts?.length) throw new Error(`Read an action from ${length} characters`);
			}
			expect(extractActions({ output: before + whole.slice(0, -1) })).toBeInstanceOf(HermesError);
		}),
	);
});

const anyList = fc.array(anyAction, { minLength: 1, maxLength: 3 });

test("any list, as any model's own tool calls, reads back equal", () => {
	check(
		fc.property(anyList, anyCalls, anyReasoning, anyItem, (list, write, reasoning, item) => {
			// A tag that says null or None is an unset argument, not a name.
			fc.pre(!/"(action|target_service|operation)":"null"/.test(JSON.stringify(list)));
			const found = extractActions(item(reasoning + write(list)));
			const actions = found.drafts?.map(readAction) ?? found.message;
			expect(JSON.stringify(actions)).toBe(JSON.stringify(list));
		}),
	);
});

test('calls that are cut off anywhere inside the last one give no action', () => {
	check(
		fc.property(anyList, anyAction, anyCalls, fc.nat(), (list, last, write, cut) => {
			const [shorter, whole] = [write(list), write([...list, { ...last, idempotency_key: 'END' }])];
			let from = 1;
			while (shorter[from - 1] === whole[from - 1]) from++;
			const length = from + (cut % (whole.lastIndexOf('END') + 4 - from));
			expect(extractActions({ output: whole.slice(0, length) })).toBeInstanceOf(HermesError);
		}),
	);
});

test('damaged text and arbitrary items give drafts or a typed refusal, and never throw', () => {
	const damage = fc.array(
		fc.tuple(fc.nat(), fc.nat(6), fc.constantFrom(...'{}[]"\'\\,:`</*\n1e', '</think>', '')),
	);
	const damaged = fc
		.tuple(anyList, fc.oneof(anySpelling, anyCalls), anyItem, damage)
		.map(([plan, spell, item, edits]) =>
			item(
				edits.reduce(
					(text, [at, cut, add]) =>
						text.slice(0, at % (text.length + 1)) +
						add +
						text.slice((at % (text.length + 1)) + cut),
					spell(plan),
				),
			),
		);
	const key = fc.constantFrom(
		'output',
		'action',
		'data',
		'content',
		'type',
		'text',
		'parts',
		'name',
		'arguments',
		'approved',
		'toString',
		'dry_run',
	);
	const odd = fc.anything({
		key,
		values: [fc.constantFrom('text', '', null, 1, true, '{"action":"a"}')],
	});
	check(
		fc.property(fc.oneof(damaged, odd), (item) => {
			const found = extractActions(item);
			const outcomes = found instanceof HermesError ? [found] : found.drafts.map(readAction);
			for (const outcome of outcomes)
				expect(outcome.code ?? outcome.operation).toEqual(expect.any(String));
		}),
	);
});

test('strict parsing agrees with JSON.parse on what is JSON', () => {
	const pieces = fc.constantFrom(...'{}[]",: \n\\-.e01', '"a"', '"b":', 'true', 'null', '\\u00e9');
	const anyText = fc.oneof(
		fc.json(),
		fc.array(pieces, { maxLength: 8 }).map((parts) => parts.join('')),
	);
	check(
		fc.property(anyText, (text) => {
			const ours = built.parseJson(text, 'It');
			// We differ on purpose on a repeated key, a long integer and a number out of range.
			fc.pre(ours?.code !== 'AMBIGUOUS_INPUT' && !/\d{16}|e\d{3}/.test(text));
			let theirs = 'refused';
			try {
				theirs = JSON.stringify(JSON.parse(text));
			} catch {
				// Stays refused.
			}
			expect(ours instanceof HermesError ? 'refused' : JSON.stringify(ours)).toBe(theirs);
		}),
	);
});
