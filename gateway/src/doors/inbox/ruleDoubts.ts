// What may be a slip in a rule that is otherwise sound.
import type { JsonObject } from '../../../../core/json';
import { findPattern, parseList, splitList } from '../../../../core/patterns';
import { nearest } from '../../../../core/text';
import type { Gateway } from '../../flows/gateway';
import { knownFields, routesForRules } from '../../flows/policy/knownFields';
import { missingFacts } from '../../policy/facts';
import { missingApprovers } from '../../policy/quorum';
import type { Entry } from '../../policy/schema';
import { readApprovers } from '../../records/approvers';
import { fieldNamedBy, LABELS, rowsIn, typedIn } from './ruleForm';

export const ON_EVERY_ROUTE = ['recipients', 'requester', 'environment'];

/** A name that is not known, and with `likely` the one that was probably meant. */
export type Doubt = { name: string; likely?: string; words: string };

export const routesIn = (form: JsonObject): string[] =>
	parseList(typedIn(form, 'route').toLowerCase());

export async function doubtsOn(gateway: Gateway, form: JsonObject): Promise<Doubt[]> {
	const patterns = routesIn(form);
	const routes = await routesForRules(gateway);
	const fields = [...(await knownFields(gateway, patterns)), ...ON_EVERY_ROUTE];
	const doubt = (name: string, likely: string | undefined, start: string): Doubt => ({
		name,
		likely,
		words: `${start} ${likely ? `Did you mean “${likely}”?` : 'Check its spelling.'}`,
	});
	const named = [
		...rowsIn(form).flatMap(({ field, operator, value }, index) => [
			[`Field ${index + 1}`, field],
			[`Value ${index + 1}`, operator === 'isKnown' ? value : (fieldNamedBy(value) ?? '')],
		]),
		...['of', 'by'].map((name) => [LABELS[name], typedIn(form, name)]),
		...splitList(typedIn(form, 'same')).map((name) => [LABELS.same, name]),
	];
	return [
		...patterns
			.filter((pattern) => !findPattern([pattern], routes))
			.map((pattern) =>
				doubt(pattern, nearest(pattern, routes), `Nothing performs ${pattern} just now.`),
			),
		...named.flatMap(([label, name]) => {
			const path = name.replace(/^data\./, '').replace(/\[\d*\]|\.\d+\b/g, '');
			if (!name || fields.includes(path)) return [];
			const likely =
				nearest(path, fields) ?? fields.find((field) => field.endsWith(`.${path.toLowerCase()}`));
			return doubt(
				name,
				likely,
				`${label}: Hermes knows of no “${name}” on ${patterns.join(', ')}.`,
			);
		}),
	];
}

export async function cautionsOn(gateway: Gateway, entry: Entry): Promise<string[]> {
	if ('within' in entry) return [];
	const { policy } = gateway.config;
	const isRule = 'effect' in entry;
	const alone = { ...policy, rules: isRule ? [entry] : [], limits: isRule ? [] : [entry] };
	const people = (await readApprovers(gateway.db, gateway)).current;
	const isIdle = isRule && entry.effect === 'allow' && policy.default !== 'allow';
	return [
		...missingFacts(alone, await routesForRules(gateway)),
		...missingApprovers(alone.rules, people),
		...(isIdle
			? [
					`This allows nothing, since no rule from this page lifts the config file’s “default: ${policy.default}”.`,
				]
			: []),
	];
}
