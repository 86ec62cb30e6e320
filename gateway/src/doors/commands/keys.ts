import { Option, type Command } from 'commander';
import { ENVIRONMENTS, ROLES, type Caller } from '../../policy/caller';
import { createKey, listKeys, revokeKeys } from '../../records/keys';
import { AGAIN, checkSamePerson, type SamePersonFlags } from './samePerson';
import { parseName, printJson, type Shell } from './shell';

export function keyCommands(program: Command, { withGateway }: Shell): void {
	const keys = program.command('keys').description('manage API keys');

	keys
		.command('create')
		.description('make a key, and show it this once')
		.requiredOption(
			'--name <name>',
			'who uses it; keys with one name and environment share their records',
			parseName,
		)
		.addOption(new Option('--role <role>').choices(ROLES).makeOptionMandatory())
		.addOption(
			new Option('--environment <name>', 'all that it can reach; production by default').choices(
				ENVIRONMENTS,
			),
		)
		.option(...AGAIN)
		.option('--json', 'print JSON')
		.action(({ again, json, ...caller }: Caller & SamePersonFlags) =>
			withGateway(async (gateway) => {
				const existing =
					caller.role === 'approver' &&
					(await checkSamePerson(gateway, { name: caller.name, again, json }));
				const created = await gateway.db.transaction((tx) => createKey(tx, caller));
				if (json)
					console.log(JSON.stringify({ ...created, ...caller, ...(existing && { existing }) }));
				else console.log(`${created.key}\nCopy this key now. It is not shown again.`);
			}),
		);

	keys
		.command('list')
		.option('--json', 'print JSON')
		.action(({ json }: { json?: boolean }) =>
			withGateway(async ({ db }) => (json ? printJson : console.table)(await listKeys(db))),
		);

	keys
		.command('revoke')
		.argument('<id-or-name>', 'one key by id, or all keys with a name')
		.action((idOrName: string) =>
			withGateway(async ({ db }) => {
				const count = await db.transaction((tx) => revokeKeys(tx, idOrName));
				if (count === 0) throw new Error(`No active key has the id or name "${idOrName}".`);
				console.log(`Revoked ${count} ${count === 1 ? 'key' : 'keys'}.`);
			}),
		);
}
