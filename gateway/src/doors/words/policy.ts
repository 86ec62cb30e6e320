import ms from 'ms';
import { needsValue, OPERATORS, type Condition } from '../../../../core/rules/condition';
import { numberIn } from '../../../../core/rules/values';
import type { Notify } from '../../platform/config/notices';
import type { Expression } from '../../policy/celExpression';
import type { Entry, GatewayPolicy, Limit, Repeats, Rule } from '../../policy/schema';

export const durationInWords = (milliseconds: number): string =>
	milliseconds < 1000 ? 'under a second' : ms(milliseconds, { long: true });

/** Words, between which CEL stands as the code that it is. */
type Sentence = Array<string | { code: string }>;

function fieldInWords(field: string): string {
	return field
		.replace(/^context\./, 'the context’s ')
		.replace(/^facts\./, 'the looked-up ')
		.replace(/^data\./, '');
}

function conditionInWords({ field, operator, value, value_of, per }: Condition): string {
	const start = `${fieldInWords(field)} ${OPERATORS[operator]}`;
	if (!needsValue(operator)) return per ? `${start} for that ${fieldInWords(per)}` : start;
	if (value_of) return `${start} ${fieldInWords(value_of)}`;
	const values = [value].flat().map((one) => (numberIn(one) === undefined ? `“${one}”` : one));
	return `${start} ${values.join(', ')}`;
}

export const conditionsInWords = (conditions: Condition[]): string =>
	conditions.map(conditionInWords).join(' and ');

const routesInWords = (routes: string[]): string =>
	routes.map((one) => (one === '*' ? 'any action' : one)).join(', ');

function scopeInWords({ route, conditions, when }: Rule | Limit): Sentence {
	const rows = conditions.length > 0 ? ` when ${conditionsInWords(conditions)}` : '';
	const cel = when ? [rows ? ' and ' : ' when ', { code: when.source }] : [];
	return [routesInWords(route), rows, ...cel];
}

/** What a limit adds up or is kept by is most often just the name of a field. */
const termOf = ({ source }: Expression): Sentence[number] =>
	/^[\w.]+$/.test(source) ? fieldInWords(source) : { code: source };

function repeatsInWords({ route, same, within, effect }: Repeats): string {
	const then = { approve: 'needs a person', replay: 'gets the first result', block: 'is blocked' };
	const fields = same.length > 0 ? ` with the same ${same.map(fieldInWords).join(' and ')}` : '';
	const time = within === Infinity ? ', however much later,' : ` within ${durationInWords(within)}`;
	return `A repeat of ${routesInWords(route)}${fields}${time} ${then[effect]}.`;
}

function noticesInWords({ notify, remind_after, escalate }: Rule): string[] {
	const where = ({ slack, email, telegram }: Notify): string =>
		[...slack.map((channel) => `Slack ${channel}`), email && 'email', telegram && 'Telegram']
			.filter(Boolean)
			.join(', ') || 'nobody';
	return [
		notify && ` Its notice goes to ${where(notify)}.`,
		remind_after && ` Remind after ${durationInWords(remind_after)}.`,
		escalate &&
			` After ${durationInWords(escalate.after)}, escalate to ${escalate.to.join(', ')}${escalate.notify ? ` (${where(escalate.notify)})` : ''}.`,
	].flatMap((words) => words || []);
}

export function policyEntryInWords(entry: Entry): Sentence {
	if ('within' in entry) return [repeatsInWords(entry)];
	if ('effect' in entry) {
		const { effect, approvers, quorum = 1 } = entry;
		const whom = approvers
			? `${quorum === 1 ? 'one' : quorum} of ${approvers.join(', ')}`
			: quorum === 1
				? 'a person'
				: `${quorum} people`;
		const verb = {
			allow: 'Allow',
			block: 'Block',
			ask: `Ask ${approvers?.length === 1 ? approvers[0] : whom} about`,
		}[effect];
		return [`${verb} `, ...scopeInWords(entry), '.', ...noticesInWords(entry)];
	}
	const { count, sum, by, per, when_exceeded } = entry;
	const actions = `${count} ${count === 1 ? 'action' : 'actions'}${sum ? ' and ' : ''}`;
	return [
		'Limit ',
		...scopeInWords(entry),
		` to ${count === undefined ? '' : actions}`,
		...(sum ? ['a total ', termOf(sum.of), ` of ${sum.max}`] : []),
		` in ${durationInWords(per)}`,
		...(by ? [', for each value of ', termOf(by)] : []),
		`. Beyond that, ${when_exceeded === 'block' ? 'block' : 'ask a person'}.`,
	];
}

/** The parts of the policy that only the config file can have. */
export function groundRulesInWords({ default: fallback, lookups }: GatewayPolicy): string[] {
	const otherwise = {
		allow:
			'runs, unless it needs approval by default, as a guarded tool that can change things does',
		approve: 'needs a person',
		block: 'is blocked. Nothing that is added here changes that',
	};
	return [
		...lookups.map(
			(lookup) =>
				`For ${lookup.for.join(', ')}, the ${lookup.name} is looked up with ${lookup.route}.`,
		),
		`What no rule names ${otherwise[fallback]}.`,
	];
}
