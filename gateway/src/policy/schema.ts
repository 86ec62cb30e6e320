import { z } from 'zod';
import { foldName, REPEAT_EFFECTS } from '../../../core/action';
import { messageOf } from '../../../core/error';
import { splitList } from '../../../core/patterns';
import { fieldsIn, MOST_FIELDS } from '../../../core/repeats';
import {
	allOf,
	faultIn,
	knownFieldsIn,
	OPERATORS,
	testOf,
	type Condition,
	type Operator,
	type Test,
} from '../../../core/rules/condition';
import type { KnownField } from '../../../core/rules/subject';
import { noticeSettings, personOrGroup } from '../platform/config/notices';
import { duration, section } from '../platform/config/values';
import { answerOf } from './celAnswer';
import type { Proposal } from './proposal';
import { ruleLanguage } from './cel';
import { compileExpression, type Expression } from './celExpression';

/** In milliseconds. */
export const repeatWindow = z
	.unknown()
	.default('12h')
	.transform((given, context) => {
		if (/^\s*for ?ever\s*$/i.test(String(given))) return Infinity;
		const { data, error } = duration.safeParse(given);
		if (error)
			context.addIssue({ code: 'custom', message: `${error.issues[0].message}, or be forever` });
		return data ?? z.NEVER;
	});

const FIELD_LIST = 'must be a list of fields, such as [supplier, invoice]';

export const sameFields = z.preprocess(
	(value) => (typeof value === 'string' ? splitList(value) : (value ?? [])),
	z
		.array(
			z
				.string(FIELD_LIST)
				.trim()
				.regex(/^(?!facts\.)\P{C}{1,100}$/u, 'must be a field of data, or start with context.'),
			FIELD_LIST,
		)
		.max(MOST_FIELDS, `can name at most ${MOST_FIELDS} fields`)
		.transform(fieldsIn),
);

/** `ask`, the node's word, is taken for `approve`. */
function effectAmong<Name extends string>(...names: Name[]): z.ZodType<Name> {
	const message = `must be ${names.slice(0, -1).join(', ')} or ${names.at(-1)}`;
	const spelt = (name: string): string => (name === 'ask' ? 'approve' : name);
	return z.string(message).trim().toLowerCase().transform(spelt).pipe(z.enum(names, message));
}

export const effect = effectAmong('allow', 'approve', 'block');
export type Effect = z.output<typeof effect>;

const listOf = <Entry extends z.ZodType>(entry: Entry): z.ZodType<Array<z.output<Entry>>> =>
	z.preprocess((value) => value ?? [], z.array(entry));

function expression(...types: string[]): z.ZodType<Expression> {
	return compiledBy((text) => compileExpression(ruleLanguage, text, types));
}

export function compiledBy<Compiled>(compile: (text: string) => Compiled): z.ZodType<Compiled> {
	return z.string('must be a CEL expression in quotes').transform((text, context) => {
		try {
			return compile(text);
		} catch (error) {
			context.addIssue({ code: 'custom', message: `is not usable CEL: ${messageOf(error)}` });
			return z.NEVER;
		}
	});
}

const pattern = z
	.string('must be a route or a list of routes')
	.trim()
	.toLowerCase()
	.regex(
		/^(\*|[a-z\d_*-]+\.[a-z\d_*-]+)$/,
		'must be a route such as billing.refund, a pattern such as "billing.*", or "*"',
	);

const routes = z.preprocess((value) => [value].flat(), z.array(pattern).min(1));

const operators = Object.keys(OPERATORS) as Operator[];

const condition = z
	.strictObject({
		field: z.string('must name a field').trim().min(1),
		operator: z.enum(operators, `must be one of ${operators.join(', ')}`),
		value: z.json().optional(),
		value_of: z.string('must name a field').trim().min(1).optional(),
		per: z.string('must name a field').trim().min(1).optional(),
	})
	.superRefine((row, context) => {
		const isBoth = row.value !== undefined && row.value_of;
		const message = isBoth ? 'has both value and value_of' : faultIn(row as Condition);
		if (message) context.addIssue({ code: 'custom', message });
	}) as z.ZodType<Condition>;

/** Adds the test of its rows and its CEL, all of which must hold, and the facts and known values that they read. */
function withTest<Entry extends { conditions: Condition[]; when?: Expression }>(
	entry: Entry,
): Entry & { test: Test<Proposal>; facts: string[]; known: KnownField[] } {
	const { conditions, when } = entry;
	const rows = testOf(conditions);
	const tests: Array<Test<Proposal>> = [];
	if (conditions.length > 0) tests.push(({ subject }, isStrict) => rows(subject, isStrict));
	if (when) tests.push((proposal, isStrict) => answerOf(when, proposal, isStrict));
	const facts = conditions
		.flatMap(({ field, value_of = '', per = '' }) => [field, value_of, per])
		.flatMap((field) => /^facts\.(\w+)/.exec(field)?.[1] ?? []);
	const test = tests.length === 1 ? tests[0] : allOf(tests);
	return {
		...entry,
		test,
		known: knownFieldsIn(conditions),
		facts: [...facts, ...(when?.facts ?? [])],
	};
}

const scope = {
	name: z
		.string()
		.trim()
		.regex(/^[^:\p{C}]{1,100}$/u, 'must have 1 to 100 characters and no colon')
		.refine((name) => !['default', 'requires_approval'].includes(name), 'is a reserved name'),
	route: routes,
	conditions: listOf(condition),
	when: expression('bool').optional(),
	message: z.string('must be text').trim().max(1000).optional(),
};

export const ruleSchema = z
	.strictObject({
		...scope,
		effect,
		approvers: z.array(personOrGroup).min(1).optional(),
		quorum: z.int().min(1).optional(),
		...noticeSettings,
	})
	.refine(
		({ effect, approvers, quorum }) => effect === 'approve' || !(approvers ?? quorum),
		'approvers and quorum need effect: approve',
	)
	.refine(
		({ effect, notify, remind_after, escalate }) =>
			effect === 'approve' || !(notify ?? remind_after ?? escalate),
		'notify, remind_after and escalate need effect: approve',
	)
	.transform(({ effect, ...rule }) => ({
		effect: effect === 'approve' ? ('ask' as const) : effect,
		// Last, since V8 gives an object that starts with a spread a shape of its own, which is slow to read.
		...withTest(rule),
	}));

export const groupsSchema = z
	.preprocess(
		(value) => value ?? {},
		z.record(z.string(), z.array(personOrGroup).min(1, 'must name someone')),
	)
	.transform(
		(byName) => new Map(Object.entries(byName).map(([name, people]) => [foldName(name), people])),
	);

export type Groups = ReadonlyMap<string, string[]>;

/** A group stands for its members. */
export function peopleIn(names: string[], known: Groups): string[] {
	return [...new Set(names.flatMap((name) => known.get(name) ?? name))];
}

const limitSchema = z
	.strictObject({
		...scope,
		per: duration,
		count: z.int().min(0).optional(),
		sum: z.strictObject({ of: expression('double', 'int'), max: z.number().min(0) }).optional(),
		by: expression('string', 'int', 'double', 'bool').optional(),
		when_exceeded: effectAmong('block', 'approve').default('block'),
	})
	.refine(({ count, sum }) => count !== undefined || sum, 'needs count or sum')
	.transform(withTest);

const repeatSchema = z.strictObject({
	name: scope.name.optional(),
	route: routes,
	same: sameFields,
	within: repeatWindow,
	effect: effectAmong(...REPEAT_EFFECTS),
	message: scope.message,
});

const lookup = z.strictObject({
	for: routes,
	route: pattern.refine((route) => !route.includes('*'), 'must be one route, with no *'),
	// YAML reads 10 and true for itself, and CEL would read them the same.
	data: z.preprocess(
		(value) => value ?? {},
		z.record(
			z.string(),
			z.preprocess(
				(value) => (['number', 'boolean'].includes(typeof value) ? String(value) : value),
				expression(),
			),
		),
	),
	timeout: duration.prefault('5s'),
	lookup_only: z.boolean().default(false),
});

const lookups = z
	.preprocess(
		(value) => value ?? {},
		z.record(z.string().regex(/^[a-z]\w*$/i, 'must be one word, as in facts.order'), lookup),
	)
	.transform((byName, context) =>
		Object.entries(byName).map(([name, entry], index) => {
			const needs = Object.values(entry.data).flatMap(({ facts }) => facts);
			const stray = needs.find((fact) => !Object.keys(byName).slice(0, index).includes(fact));
			if (stray)
				context.addIssue({
					code: 'custom',
					path: [name, 'data'],
					message: `uses facts.${stray}, which no lookup above it gives`,
				});
			return { name, ...entry, needs };
		}),
	);

export const policySchema = section({
	lookups,
	groups: groupsSchema,
	repeats: listOf<z.ZodType<Repeats>>(repeatSchema),
	default: effect.default('allow'),
	rules: listOf<z.ZodType<Rule>>(ruleSchema),
	limits: listOf<z.ZodType<Limit>>(limitSchema),
}).transform((policy, context) => {
	const fault = (message: string, ...path: Array<string | number>): void =>
		context.addIssue({ code: 'custom', path, message });
	const names = new Set<string>();
	for (const list of ['rules', 'limits'] as const) {
		for (const [index, { name }] of policy[list].entries()) {
			if (names.has(name)) fault('is used twice', list, index, 'name');
			names.add(name);
		}
	}
	for (const [name, members] of policy.groups)
		if (members.some((member) => policy.groups.has(member)))
			fault('must list people, not groups', 'groups', name);
	for (const [index, one] of policy.rules.entries()) {
		one.approvers &&= peopleIn(one.approvers, policy.groups);
		if (one.approvers && (one.quorum ?? 1) > one.approvers.length)
			fault('is more than the number of approvers', 'rules', index, 'quorum');
	}
	return policy;
});

/** Set on what was added on the Rules page. No file can write it. */
type FromConsole = { consoleId?: string; account?: string; changedAt?: number };

export type Rule = z.output<typeof ruleSchema> & FromConsole;
export type Limit = z.output<typeof limitSchema> & FromConsole;
export type Repeats = z.output<typeof repeatSchema> & FromConsole;

/** What the Rules page can hold, by its kind. */
export const ENTRY_SCHEMAS = { rule: ruleSchema, limit: limitSchema, repeat: repeatSchema };
export type Entry = Rule | Limit | Repeats;

export const entriesOf = ({ rules, limits, repeats }: GatewayPolicy): Entry[] => [
	...rules,
	...limits,
	...repeats,
];

export type Lookup = z.output<typeof lookups>[number];
export type GatewayPolicy = z.output<typeof policySchema>;
