import fc from 'fast-check';
import { compileRouteSpec } from '../../core/routeSpec';
import { compileSchema } from '../../core/schema';

const VENDORS = '^([a-zA-Z]+\\s?)*$';
const NAME = `${'a'.repeat(47)}!`;
const keywords = (schema, value) =>
	compileSchema(schema)(value, 'data').map(({ keyword }) => keyword);

test.each([
	[{ pattern: VENDORS }, NAME, 'pattern'],
	[{ pattern: VENDORS }, `${'a'.repeat(200_000)}!`, 'pattern'],
	[{ pattern: '^(?=(a+)+$)' }, NAME, 'pattern'],
	[{ pattern: '(?<=^b(a|a)*)!' }, NAME, 'pattern'],
	[{ propertyNames: { pattern: VENDORS } }, { [NAME]: 1 }, 'propertyNames'],
	[
		{ patternProperties: { [VENDORS]: true }, additionalProperties: false },
		{ [NAME]: 1 },
		'additionalProperties',
	],
	[{ not: { pattern: '^(a+)+\\1$' } }, NAME, 'unchecked'],
	[{ pattern: '((){9999}){99999}' }, '', 'unchecked'],
])('%j ends, with a fault', (schema, value, keyword) => {
	expect(keywords(schema, value)).toContain(keyword);
});

test('a megabyte fits an ordinary pattern', () => {
	expect(keywords({ pattern: '^[A-Za-z0-9+/]{0,2000000}={0,2}$' }, 'a'.repeat(1_000_000))).toEqual(
		[],
	);
});

test('what cannot be checked is sensitive', () => {
	const isSensitive = (pattern) =>
		compileRouteSpec('a.b', { 'x-sensitive': { properties: { name: { pattern } } } }).isSensitive({
			name: NAME,
		});
	expect([isSensitive(VENDORS), isSensitive('^(a+)+\\1$')]).toEqual([false, true]);
});

test('a pattern gives the verdicts of JavaScript', () => {
	const { part } = fc.letrec((tie) => ({
		part: fc
			.array(
				fc.oneof(
					{ maxDepth: 3 },
					fc.constantFrom(
						'a',
						'b',
						'.',
						'[^a]',
						'😀',
						'\\w+',
						'a*?',
						'b{2}',
						'^',
						'$',
						'\\b',
						'|',
						'\\1',
						'\\2',
					),
					fc
						.tuple(
							fc.constantFrom('(', '(?:'),
							tie('part'),
							fc.constantFrom(')', ')*', ')+?', ')?', '){1,2}', '){2,}'),
						)
						.map((pieces) => pieces.join('')),
					fc
						.tuple(fc.constantFrom('(?=', '(?!', '(?<=', '(?<!'), tie('part'))
						.map((pieces) => `${pieces.join('')})`),
				),
				{ maxLength: 3 },
			)
			.map((pieces) => pieces.join('')),
	}));
	const texts = fc.array(fc.string({ unit: fc.constantFrom('a', 'b', ' ', '😀'), maxLength: 5 }), {
		minLength: 8,
	});
	fc.assert(
		fc.property(part, texts, (body, samples) => {
			// Anchored, since V8 also starts an empty match in the middle of an emoji.
			const pattern = `^(?:${body})(b?)(a?)$`;
			const validate = compileSchema({ pattern });
			for (const text of samples)
				expect([text, validate(text, '').length === 0]).toEqual([
					text,
					new RegExp(pattern, 'u').test(text),
				]);
		}),
		{ numRuns: 300, seed: 1 },
	);
});
