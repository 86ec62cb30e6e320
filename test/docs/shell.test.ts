import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { scripts } from '../../package.json';
import { findPostgres, PostgresProcess } from '../../scripts/lib/postgres';
import { startGateway } from '../support/gateway';
import { until } from '../support/until';
import { blocksIn, pages } from '../support/pages';
import { commandsOf, ruleFor, runCommands } from './support/shell';

test.each(blocksIn('sh'))('$at: each command is run, or skipped by rule', ({ text }) => {
	expect(commandsOf(text).filter((command) => !ruleFor(command))).toEqual([]);
});

test('each `npm run` names a script', () => {
	const named = pages.flatMap(({ text }) => text.match(/(?<=npm run )\w[\w:-]*/g) ?? []);
	expect(Object.keys(scripts)).toEqual(expect.arrayContaining(named));
});

for (const page of pages) {
	const commands = blocksIn('sh', [page])
		.flatMap(({ text }) => commandsOf(text))
		.filter((command) => ruleFor(command) === 'run');
	if (commands.length === 0) continue;
	const moves = commands.some((command) => command.includes('$POSTGRES_URL'));

	(moves && !findPostgres() ? test.skip : test)(`${page.path}: its commands work`, async () => {
		const gateway = await startGateway();
		const postgres = moves ? new PostgresProcess() : undefined;
		try {
			// The audit log verifies only once it has been signed.
			await until(() => existsSync(join(gateway.folder, 'hermes.audit.pem.checkpoint')));
			if (moves) await Promise.all([gateway.stop(), postgres.start()]);
			const POSTGRES_URL = await postgres?.createDatabase();
			const output = await runCommands(commands, gateway, { POSTGRES_URL });
			// An action that was tried and failed also comes with HTTP 200.
			expect(output).not.toContain('"success":false');
		} finally {
			await Promise.all([gateway.close(), postgres?.remove()]);
		}
	});
}
