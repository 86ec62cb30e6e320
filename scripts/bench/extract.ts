import { built } from '../lib/engine/built';
import { interleave, millisecondsOf } from './measure';

const action = (data: string): string =>
	`{"action": "a", "target_service": "tasks", "operation": "create", "data": ${data}}`;
const fill = (piece: string, size: number): string => piece.repeat(size / piece.length);

const TEXTS: Record<string, (size: number) => string> = {
	'An action with a long text': (size) => action(`{"body": "${fill('A line.\\n', size)}"}`),
	'An action with many rows': (size) => action(`{"rows": [${fill('{"n": 1.5}, ', size)}]}`),
	'Prose, then an action': (size) => fill('See {this} and [that]. ', size) + action('{}'),
	'Broken JSON in prose': (size) => fill('Like {"a": ...} ', size),
	'Reasoning blocks': (size) => fill('<think>{"a</think>', size),
	'Unclosed tags': (size) => fill('<a:think x <|channel| [TOOL_', size),
	'Tool calls': (size) => fill('[TOOL_CALLS]h[ARGS]{"a": 1}', size),
	'Arguments in tags': (size) =>
		`<tool_call>${fill('<parameter=a>{"b": 1}</parameter>', size)}</tool_call>`,
	Comments: (size) => action(`{"rows": [${fill('1, /* one */ ', size)} 1]}`),
	'Opening braces': (size) => fill('{', size),
	Backticks: (size) => fill('`', size),
};

export async function benchExtract(): Promise<void> {
	console.log('| Text | 100 kB, ms | 1 MB, ms | Ratio |\n|---|---|---|---|');
	for (const [name, make] of Object.entries(TEXTS)) {
		const trials = [100_000, 1_000_000].map(make).map((output) => {
			return () => millisecondsOf(() => built.extractActions({ output }));
		});
		const [small, large] = await interleave(21, trials);
		console.log(
			`| ${name} | ${small.toFixed(2)} | ${large.toFixed(1)} | ${(large / small).toFixed(1)} |`,
		);
	}
}
