import ms from 'ms';
import type { GatewayPolicy, Limit, Rule } from '../../policy/schema';

export const durationInWords = (milliseconds: number): string =>
	milliseconds < 1000 ? 'under a second' : ms(milliseconds, { long: true });

const PHRASES: Array<[RegExp, string]> = [
	[/\.(trim|lowerAscii)\(\)/g, ''],
	[/string\(([\w.]+)\)/g, '$1'],
	[/\bdata\./g, ''],
	[/\bcontext\./g, 'the context’s '],
	[/\bfacts\./g, 'the looked-up '],
	[/ ?&& ?/g, ' and '],
	[/ ?\|\| ?/g, ' or '],
	[/ ?<= ?/g, ' is at most '],
	[/ ?>= ?/g, ' is at least '],
	[/ ?!= ?/g, ' is not '],
	[/ ?== ?/g, ' is '],
	[/ ?< ?/g, ' is less than '],
	[/ ?> ?/g, ' is more than '],
	[/!/g, 'not '],
	[/ in /g, ' is one of '],
	[/\.contains\(/g, ' contains ('],
	[/\.startsWith\(/g, ' starts with ('],
	[/\.endsWith\(/g, ' ends with ('],
];

/** CEL with its signs spelt out. Quoted text is left alone. */
function conditionInWords(source: string): string {
	const parts = source.split(/("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')/);
	return parts
		.map((part, index) =>
			index % 2 ? part : PHRASES.reduce((text, [sign, words]) => text.replace(sign, words), part),
		)
		.join('');
}

function scopeInWords({ route, when }: Pick<Rule, 'route' | 'when'>): string {
	const routes = route.map((one) => (one === '*' ? 'any action' : one)).join(', ');
	return when ? `${routes} when ${conditionInWords(when.source)}` : routes;
}

export function policyEntryInWords(entry: Rule | Limit): string {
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
		return `${verb} ${scopeInWords(entry)}.`;
	}
	const { count, sum, by, per, when_exceeded } = entry;
	const most = [
		count !== undefined && `${count} actions`,
		sum && `a total ${conditionInWords(sum.of.source)} of ${sum.max}`,
	]
		.filter(Boolean)
		.join(' and ');
	const each = by ? `, for each value of ${conditionInWords(by.source)}` : '';
	return `Limit ${scopeInWords(entry)} to ${most} in ${durationInWords(per)}${each}. Beyond that, ${when_exceeded === 'block' ? 'block' : 'ask a person'}.`;
}

/** The parts of the policy that are neither rules nor limits. */
export function groundRulesInWords({
	default: fallback,
	repeats,
	lookups,
}: GatewayPolicy): string[] {
	const otherwise = {
		allow: 'runs, unless it is sensitive',
		approve: 'needs a person',
		block: 'is blocked. Nothing that is added here changes that',
	};
	const onRepeat = {
		approve: 'needs a person',
		replay: 'gets the first result',
		block: 'is blocked',
	};
	return [
		...repeats.map(
			({ route, within, effect }) =>
				`A repeat of ${scopeInWords({ route })} within ${durationInWords(within)} ${onRepeat[effect]}.`,
		),
		...lookups.map(
			(lookup) =>
				`For ${lookup.for.join(', ')}, the ${lookup.name} is looked up with ${lookup.route}.`,
		),
		`What no rule names ${otherwise[fallback]}.`,
	];
}
