// The changes that would make the Rules page hold what an uploaded file says.
import { z } from 'zod';
import { foldName } from '../../../../core/action';
import { HermesError, messageOf } from '../../../../core/error';
import { textOf, type JsonObject } from '../../../../core/json';
import { comparesSize, type Condition } from '../../../../core/rules/condition';
import { readYaml } from '../../platform/config/load';
import { gatewaySections } from '../../platform/config/sections';
import { newId } from '../../platform/ids';
import { meaningOf } from '../../policy/meaning';
import { ENTRY_SCHEMAS, groupsSchema } from '../../policy/schema';
import {
	listConsoleRules,
	versionOf,
	versionOfAll,
	type ConsoleRule,
} from '../../records/consoleRules';
import { listPeople } from '../../records/people';
import type { Gateway } from '../gateway';
import { groupsWith, MOST_IN_FORCE, type PolicyChange } from './consolePolicy';
import { FROM_ENVIRONMENT, LEFT_OUT, LISTS, withMembers } from './exportPolicy';

type Kind = ConsoleRule['kind'];

const fault = (message: string): HermesError => new HermesError('VALIDATION_ERROR', message);

/** Checked as the config's are, but kept as they were written. */
function entries(kind: Kind, isLiteral: boolean): z.ZodType<JsonObject[]> {
	const entry = z.custom<JsonObject>().superRefine((written, context) => {
		// As text, it would be another rule than in the config file that it came from.
		if (!isLiteral && FROM_ENVIRONMENT.test(JSON.stringify({ ...written, message: '' })))
			return context.addIssue(
				'has a ${...}, which an upload never fills in; write the value itself',
			);
		for (const issue of ENTRY_SCHEMAS[kind].safeParse(written).error?.issues ?? [])
			context.addIssue({ ...issue });
	});
	const list = z
		.array(entry, 'must be a list')
		.max(MOST_IN_FORCE, `can have at most ${MOST_IN_FORCE} entries`);
	return z.preprocess((value) => value ?? [], list);
}

const lists = (isLiteral: boolean): Record<keyof typeof LISTS, z.ZodType<JsonObject[]>> => ({
	rules: entries('rule', isLiteral),
	limits: entries('limit', isLiteral),
	repeats: entries('repeat', isLiteral),
});

const ignored = z.unknown().optional();
const SHAPE = 'must have a "policy:" with rules, limits or repeats below it';

/** Strict, so that a misspelt or misplaced list is not passed over. */
const fileSchema = z.strictObject(
	{
		...Object.fromEntries(Object.keys(gatewaySections).map((key) => [key, ignored])),
		services: ignored,
		policy: z.strictObject(
			{ ...lists(false), groups: groupsSchema, default: ignored, lookups: ignored },
			`is missing or empty; the file ${SHAPE}`,
		),
		page_only: z.strictObject(lists(true)).optional(),
	},
	SHAPE,
);

function readFile(text: string): z.output<typeof fileSchema> {
	if (!text.trim()) throw fault('The file is empty, or none was chosen.');
	if (text.includes(`\n# ${LEFT_OUT}`))
		throw fault(
			'This file is from "policy export", which left some rules out as comments. Press Download on that gateway’s Rules page, and upload that file.',
		);
	try {
		return readYaml(text, 'Line', fileSchema).value;
	} catch (error) {
		throw fault(messageOf(error));
	}
}

/** The file's digits are read as text, and the form shows an amount as a number. */
function withAmounts(entry: JsonObject): JsonObject {
	const conditions = (entry.conditions as Condition[] | undefined)?.map((row) =>
		comparesSize(row.operator) && /^-?\d{1,11}(?:\.\d{1,4})?$/.test(textOf(row.value))
			? { ...row, value: Number(row.value) }
			: row,
	);
	return conditions ? { ...entry, conditions } : entry;
}

type Upload = {
	changes: PolicyChange[];
	/** The version of the whole page that the changes were worked out from. */
	seen: string;
	unchanged: number;
	/** What else the file has, which only a config file can set. */
	ignored: string[];
	/** The file's groups that have other members here. */
	otherGroups: Array<{ name: string; members: string[] }>;
};

/** Entries are matched by name, so that a limit that stays keeps its use. */
export async function planUpload({ db, config }: Gateway, text: string): Promise<Upload> {
	const { policy, page_only, ...sections } = readFile(text);
	const known = groupsWith(config.policy.groups, await listPeople(db));
	const unknown = new Map([...policy.groups].filter(([name]) => !known.has(name)));
	const stored = await listConsoleRules(db);
	const keyOf = (kind: Kind, { name }: JsonObject): string =>
		`${kind} ${foldName(textOf(name).trim())}`;
	const unmatched = new Map(
		stored
			.filter(({ in_force }) => in_force)
			.map((one) => [keyOf(one.kind, JSON.parse(one.definition)), one]),
	);
	const changes: PolicyChange[] = [];
	const names = new Set<string>();
	for (const list of ['rules', 'limits', 'repeats'] as const) {
		const kind = LISTS[list];
		for (const written of [...policy[list], ...(page_only?.[list] ?? [])]) {
			const name = written.name ? textOf(written.name).trim() : nameForRepeats(written, names);
			if (names.has(foldName(name))) throw fault(`The file has two entries named "${name}".`);
			names.add(foldName(name));
			const entry = { ...withAmounts(withMembers(written, unknown)), name };
			const old = unmatched.get(keyOf(kind, entry));
			unmatched.delete(keyOf(kind, entry));
			if (old && meaningOf(kind, JSON.parse(old.definition)) === meaningOf(kind, entry)) continue;
			const [id, seen] = old ? [old.id, versionOf(old.definition)] : [newId('rul')];
			changes.push({ id, kind, definition: JSON.stringify(entry), in_force: 1, seen });
		}
	}
	const removed = [...unmatched.values()].map((one): PolicyChange => ({ ...one, in_force: 0 }));
	return {
		changes: [...changes, ...removed],
		seen: versionOfAll(stored),
		unchanged: names.size - changes.length,
		ignored: [
			...(['default', 'lookups'] as const)
				.filter((key) => policy[key])
				.map((key) => `policy.${key}`),
			...Object.keys(sections),
		],
		otherGroups: [...known]
			.filter(
				([name, members]) =>
					String((policy.groups.get(name) ?? members).toSorted()) !== String(members.toSorted()),
			)
			.map(([name, members]) => ({ name, members })),
	};
}

/** An entry for repeats needs no name in a config file, but does on the page. */
function nameForRepeats({ route }: JsonObject, taken: Set<string>): string {
	const start = `Repeats of ${[route].flat().join(', ')}`.slice(0, 90);
	let name = start;
	for (let number = 2; taken.has(foldName(name)); number++) name = `${start} (${number})`;
	return name;
}
