// The Rules page's rules and limits, written so that they decide the same in the config file.
import { stringify } from 'yaml';
import type { JsonObject } from '../../../../core/json';
import { listConsoleRules, type ConsoleRule } from '../../records/consoleRules';
import type { Gateway } from '../gateway';

const commented = (text: string): string => text.trimEnd().replace(/^/gm, '# ') + '\n';

export async function exportPolicy({ db, config: { policy } }: Gateway): Promise<string> {
	const stored = (await listConsoleRules(db)).filter(({ in_force }) => in_force);
	const written = (kind: ConsoleRule['kind']): JsonObject[] =>
		stored
			.filter((one) => one.kind === kind)
			.map(({ id, definition }) => ({
				...JSON.parse(definition),
				// The file does not know the page's groups.
				approvers: policy.rules.find(({ consoleId }) => consoleId === id)?.approvers,
			}));
	const [limits, repeats] = [written('limit'), written('repeat')];
	// In the file these would lift its default, which they cannot do from the page.
	const wouldOpen = ({ effect }: JsonObject): boolean =>
		effect === 'allow'
			? policy.default !== 'allow'
			: effect !== 'block' && policy.default === 'block';
	const whyLeftOut = (entry: JsonObject): string | undefined => {
		if (/\$\{\w+\}/.test(JSON.stringify(entry)))
			return 'the file would fill in its ${...} from the environment';
		return rules.includes(entry) && wouldOpen(entry)
			? `in the file it would lift default: ${policy.default}`
			: undefined;
	};
	const rules = written('rule');
	const movable = (entries: JsonObject[]): JsonObject[] =>
		entries.filter((one) => !whyLeftOut(one));
	const yaml = (value: unknown): string => stringify(value, { lineWidth: 0 });
	return [
		yaml({ policy: { rules: movable(rules), limits: movable(limits), repeats: movable(repeats) } }),
		...[...rules, ...limits, ...repeats]
			.filter(whyLeftOut)
			.map((entry) =>
				commented(`Leave this on the Rules page, since ${whyLeftOut(entry)}:\n${yaml([entry])}`),
			),
	].join('');
}
