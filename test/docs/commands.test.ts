import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { GatewayProcess } from '../../scripts/lib/gateway';
import { pages, readPage, spansIn } from '../support/pages';

const helps = new Map();
function helpOf(words) {
	const key = words.join(' ');
	if (!helps.has(key))
		helps.set(
			key,
			promisify(execFile)(process.execPath, [GatewayProcess.command, ...words, '--help']),
		);
	return helps.get(key).then(({ stdout }) => stdout);
}

async function commandsBelow(words) {
	const [, list = ''] = (await helpOf(words)).split('Commands:');
	return list.match(/(?<=^ {2})(?!help)[a-z-]+/gm) ?? [];
}

const wordsOf = (usage) =>
	/^[a-z][a-z-]*( [a-z][a-z-]*(?!\S))?|/.exec(usage)[0].match(/\S+/g) ?? [];

/** The first column of each table that is headed Command, except npm's. */
function tabled({ prose }) {
	return (prose.match(/^\| Command \|.*\n(\|.*\n)+/gm) ?? [])
		.flatMap((table) => table.match(/^\| .*? \|/gm).map(spansIn))
		.filter(([first]) => !first?.startsWith('npm '))
		.flat();
}

const PROGRAM = /^(npx )?hermes-gateway /;
const usages = pages
	.flatMap((page) => [...tabled(page), ...page.spans.filter((span) => PROGRAM.test(span))])
	.map((usage) => usage.replace(PROGRAM, ''));

test.concurrent.each([...new Set(usages)])('the help has `%s`', async (usage) => {
	const words = wordsOf(usage);
	for (const [index, word] of words.entries())
		expect(await commandsBelow(words.slice(0, index))).toContain(word);
	for (const flag of usage.match(/--[a-z-]+/g) ?? [])
		expect((await helpOf(words)).match(/--[a-z-]+/g)).toContain(flag);
});

test('the table in gateway.md has every command', async () => {
	const listed = tabled(readPage('docs/gateway.md')).map(wordsOf);
	const names = listed.flatMap((words) => [words[0], words.join(' ')]);
	const groups = listed.filter((words) => words.length > 1).map(([group]) => [group]);
	for (const words of [[], ...groups]) {
		for (const name of await commandsBelow(words))
			expect(names).toContain([...words, name].join(' '));
	}
});
