import type { Command } from 'commander';
import { invitePerson, removeApprover } from '../../flows/people/people';
import { counts, missingApprovers } from '../../policy/quorum';
import { listApprovers } from '../../records/approverTokens';
import { readApprovers } from '../../records/approvers';
import { COMMAND_LINE } from '../../records/audit/entries';
import { AGAIN, checkSamePerson, type SamePersonFlags } from './samePerson';
import { parseName, printJson, type Shell } from './shell';

export function approverCommands(program: Command, { withGateway }: Shell): void {
	const approvers = program.command('approvers').description('manage who can use the inbox');

	approvers
		.command('invite')
		.description('print a link that signs one browser in')
		.requiredOption('--name <name>', 'recorded with each decision', parseName)
		.option('--admin', 'may also change rules, people and keys in the inbox')
		.option(...AGAIN)
		.option('--json', 'print JSON')
		.action(({ name, admin, again, json }: SamePersonFlags & { admin?: boolean }) =>
			withGateway(async (gateway) => {
				const existing = await checkSamePerson(gateway, { name, again, json });
				const url = await invitePerson(gateway, COMMAND_LINE, name, { isAdmin: admin });
				if (json) console.log(JSON.stringify({ url, ...(existing && { existing }) }));
				else console.log(`${url}\nSend this link to ${name} only. It works once, within 3 days.`);
			}),
		);

	approvers
		.command('list')
		.description('show who is signed in or invited')
		.option('--json', 'print JSON')
		.action(({ json }: { json?: boolean }) =>
			withGateway(async ({ db }) => (json ? printJson : console.table)(await listApprovers(db))),
		);

	approvers
		.command('remove')
		.description("end a person's sessions, links, approver keys and open votes")
		.argument('<name>', 'as invited', parseName)
		.action((name: string) =>
			withGateway(async (gateway) => {
				if (!(await removeApprover(gateway, name)))
					throw new Error(`No approver has the name "${name}".`);
				const { current } = await readApprovers(gateway.db, gateway);
				const affected = gateway.config.policy.rules.filter((rule) => counts(rule, name));
				console.log([`Removed ${name}.`, ...missingApprovers(affected, current)].join('\n'));
			}),
		);
}
