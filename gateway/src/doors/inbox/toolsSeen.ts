import type { Condition } from '../../../../core/rules/condition';
import type { Gateway } from '../../flows/gateway';
import { MOST_CALLS, toolsSeen, type FieldSeen, type ToolSeen } from '../../flows/policy/toolsSeen';
import { clipped } from '../words/gist';
import { formOf } from './ruleForm';

const counted = (count: number, one: string): string => `${count} ${one}${count === 1 ? '' : 's'}`;

function valuesInWords(field: FieldSeen): string {
	if ('least' in field)
		return field.least === field.most
			? `always ${field.most}`
			: `${field.least} to ${field.most}, and in 9 of 10 calls at most ${field.usualMost}`;
	const { commonest, different, calls } = field;
	const short = (text: string): string => `“${clipped(text, 40)}”`;
	if (different > calls / 2 && different > commonest.length)
		return `${different} different values, such as ${short(commonest[0][0])}`;
	const more = different > commonest.length ? [`${different - commonest.length} more`] : [];
	return [...commonest.map(([text, count]) => `${short(text)} (${count})`), ...more].join(', ');
}

function countsInWords({ calls, watched, repeats, failures, asked, blocked }: ToolSeen): string {
	const all = `${calls >= MOST_CALLS ? 'The latest ' : ''}${counted(calls, 'call')}, ${counted(repeats, 'repeat')}, ${counted(failures, 'failure')}.`;
	if (watched === 0) return all;
	const which = watched < calls ? `In the ${watched} that were watched, Hermes` : 'Hermes';
	return `${all} ${which} would have asked ${counted(asked, 'time')}, blocked ${blocked}.`;
}

/** For the Rules page, each with the form of a rule that starts from it. */
export async function toolRows(gateway: Gateway): Promise<object[]> {
	return (await toolsSeen(gateway)).map((tool) => {
		const { name, route } = tool;
		const form = (conditions: Condition[]): URLSearchParams => {
			const label = [name, ...conditions.map(({ field }) => field)].join(', ').replaceAll(':', ' ');
			return new URLSearchParams(
				formOf({
					name: label.slice(0, 100),
					route,
					effect: conditions.length > 0 ? 'allow' : 'approve',
					conditions,
				}),
			);
		};
		return {
			name,
			route,
			counts: countsInWords(tool),
			form: form([]),
			fields: tool.fields.map((field) => ({
				name: field.name,
				words: valuesInWords(field),
				form: field.fits && form([field.fits]),
			})),
		};
	});
}
