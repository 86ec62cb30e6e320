// What agents have done with their own tools, from which a first rule can be made.
import { leavesOf, type Json } from '../../../../core/json';
import type { Condition } from '../../../../core/rules/condition';
import { numberIn } from '../../../../core/rules/values';
import { allActivity, latestToolRoutes, type Activity } from '../../records/activity/read';
import type { Gateway } from '../gateway';

export const MOST_CALLS = 1000;
const MOST_FIELDS = 12;
const FEW = 5;

/** `fits` is a condition that the usual values meet. */
export type FieldSeen = { name: string; calls: number; fits?: Condition } & (
	| { least: number; most: number; usualMost: number }
	| { commonest: Array<[value: string, calls: number]>; different: number }
);

export type ToolSeen = Record<
	'calls' | 'watched' | 'repeats' | 'failures' | 'asked' | 'blocked',
	number
> & {
	route: string;
	name: string;
	fields: FieldSeen[];
};

function fieldSeen(name: string, values: Json[]): FieldSeen {
	const calls = values.length;
	const numbers = values
		.flatMap((value) => numberIn(value) ?? [])
		.sort((one, other) => one - other);
	if (numbers.length === calls) {
		const usualMost = numbers[Math.ceil(calls * 0.9) - 1];
		const fits = { field: name, operator: 'isAtMost', value: usualMost } as const;
		return { name, calls, fits, least: numbers[0], most: numbers[calls - 1], usualMost };
	}
	const counts = new Map<string, number>();
	for (const value of values) {
		const text = typeof value === 'string' ? value : JSON.stringify(value);
		counts.set(text, (counts.get(text) ?? 0) + 1);
	}
	const commonest = [...counts].sort((one, other) => other[1] - one[1]).slice(0, FEW);
	// A value with a comma would be read as two.
	const isChoice = counts.size <= FEW && commonest.every(([text]) => /^[^,\n]{1,60}$/.test(text));
	const value = commonest.map(([text]) => text);
	const fits: Condition | undefined = isChoice
		? { field: name, operator: 'isOneOf', value }
		: undefined;
	return { name, calls, fits, commonest, different: counts.size };
}

async function toolSeen({ db }: Gateway, route: string): Promise<ToolSeen> {
	const tool = {
		route,
		name: route,
		calls: 0,
		watched: 0,
		repeats: 0,
		failures: 0,
		asked: 0,
		blocked: 0,
	};
	const values = new Map<string, Json[]>();
	function add({ would, status, rule, firstEntry, requested }: Activity): void {
		tool.name = requested?.action ?? tool.name;
		tool.calls++;
		if (would) tool.watched++;
		if (would === 'ask') tool.asked++;
		if (would === 'block') tool.blocked++;
		if (firstEntry?.facts.is_repeat || rule?.startsWith('repeat: ')) tool.repeats++;
		if (status === 'failed' || status === 'unknown') tool.failures++;
		for (const { path, value } of leavesOf(requested?.data ?? {})) {
			const name = path.join('.');
			if (!values.has(name) && values.size < MOST_FIELDS) values.set(name, []);
			const isLong = JSON.stringify(value).length > 200;
			values.get(name)?.push(isLong ? JSON.stringify(value).slice(0, 200).toWellFormed() : value);
		}
	}
	for await (const rows of allActivity(db, { route })) {
		rows.forEach(add);
		if (tool.calls >= MOST_CALLS) break;
	}
	return { ...tool, fields: [...values].map(([name, seen]) => fieldSeen(name, seen)) };
}

export async function toolsSeen(gateway: Gateway): Promise<ToolSeen[]> {
	const tools = [];
	for (const route of await latestToolRoutes(gateway.db))
		tools.push(await toolSeen(gateway, route));
	return tools.sort((one, other) => other.calls - one.calls);
}
