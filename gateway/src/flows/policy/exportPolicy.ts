// The Rules page's rules, limits and repeats, written so that they decide the same in the config file.
import { stringify } from 'yaml';
import { foldName } from '../../../../core/action';
import { fieldsOf, textOf, type Json, type JsonObject } from '../../../../core/json';
import { peopleIn, type Groups } from '../../policy/schema';
import { listConsoleRules, type ConsoleRule } from '../../records/consoleRules';
import { listPeople } from '../../records/people';
import type { Gateway } from '../gateway';
import { groupsWith } from './consolePolicy';

export const LISTS = { rules: 'rule', limits: 'limit', repeats: 'repeat' } as const;
export const FROM_ENVIRONMENT = /\$\{\w+\}/;
export const LEFT_OUT = 'Leave this on the Rules page';

const commented = (text: string): string => text.trimEnd().replace(/^/gm, '# ') + '\n';
const yaml = (value: unknown): string =>
	stringify(value, { lineWidth: 0, aliasDuplicateObjects: false });
const namesIn = (value: Json | undefined): string[] =>
	[value ?? []].flat().map((name) => foldName(textOf(name)));

/** With the members of each of the groups in the place of its name. */
export function withMembers(entry: JsonObject, groups: Groups): JsonObject {
	const escalate = fieldsOf(entry.escalate);
	const members = (names: Json | undefined): string[] => peopleIn(namesIn(names), groups);
	return {
		...entry,
		...(entry.approvers ? { approvers: members(entry.approvers) } : {}),
		...(entry.escalate ? { escalate: { ...escalate, to: members(escalate.to) } } : {}),
	};
}

/** `whyNotInFile` is set on one that would mean something else in the config file. */
type Exported = { kind: ConsoleRule['kind']; entry: JsonObject; whyNotInFile: string | false };

async function readPage({ db, config: { policy } }: Gateway): Promise<[Exported[], Groups]> {
	// In the file these would lift its default, which they cannot do from the page.
	const wouldOpen = ({ effect }: JsonObject): boolean =>
		foldName(textOf(effect)) === 'allow'
			? policy.default !== 'allow'
			: foldName(textOf(effect)) !== 'block' && policy.default === 'block';
	const all = (await listConsoleRules(db))
		.filter(({ in_force }) => in_force)
		.map(({ kind, definition }): Exported => {
			const entry = JSON.parse(definition) as JsonObject;
			const lifts = kind === 'rule' && wouldOpen(entry);
			const whyNotInFile = FROM_ENVIRONMENT.test(definition)
				? 'the file would fill in its ${...} from the environment'
				: lifts && `in the file it would lift default: ${policy.default}`;
			return { kind, entry, whyNotInFile };
		});
	return [all, groupsWith(policy.groups, await listPeople(db))];
}

const listsOf = (all: Exported[]): JsonObject =>
	Object.fromEntries(
		Object.entries(LISTS).map(([list, kind]) => [
			list,
			all.filter((one) => one.kind === kind).map(({ entry }) => entry),
		]),
	);

/** To paste into this gateway's config file, which does not know the page's groups. */
export async function exportPolicy(gateway: Gateway): Promise<string> {
	const [page, groups] = await readPage(gateway);
	const all = page.map((one) => ({ ...one, entry: withMembers(one.entry, groups) }));
	return [
		yaml({ policy: listsOf(all.filter(({ whyNotInFile }) => !whyNotInFile)) }),
		...all.flatMap(({ entry, whyNotInFile }) =>
			whyNotInFile ? commented(`${LEFT_OUT}, since ${whyNotInFile}:\n${yaml([entry])}`) : [],
		),
	].join('');
}

/** All of the page, with the groups that it names. An upload reads `page_only`, and a config file refuses it. */
export async function downloadPolicy(gateway: Gateway): Promise<string> {
	const [all, known] = await readPage(gateway);
	const named = all.flatMap(({ entry }) => [
		...namesIn(entry.approvers),
		...namesIn(fieldsOf(entry.escalate).to),
	]);
	const groups = [...known].filter(([name]) => named.includes(name));
	const policy = {
		...(groups.length > 0 && { groups: Object.fromEntries(groups) }),
		...listsOf(all.filter(({ whyNotInFile }) => !whyNotInFile)),
	};
	const pageOnly = all.filter(({ whyNotInFile }) => whyNotInFile);
	if (pageOnly.length === 0) return yaml({ policy });
	const reasons = [...new Set(pageOnly.map(({ whyNotInFile }) => whyNotInFile))].join(', or ');
	const why = commented(
		`Each of these can be uploaded, but not put in a config file, since ${reasons}.`,
	);
	return yaml({ policy }) + why + yaml({ page_only: listsOf(pageOnly) });
}
