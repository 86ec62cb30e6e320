import { Option, type Command } from 'commander';
import { APPROVAL_STATUSES } from '../../../../core/api';
import { castVote } from '../../flows/approvals/vote';
import { listApprovals } from '../../flows/approvals/expire';
import { takeBackVote, withdraw } from '../../flows/approvals/withdraw';
import { presentApproval } from '../../records/approvals/present';
import type { PageQuery } from '../../records/pages';
import { parseName, printJson, systemUser, type Shell } from './shell';

export function approvalCommands(program: Command, { withGateway }: Shell): void {
	const approvals = program.command('approvals').description('review what is waiting');

	approvals
		.command('list')
		.description('print approvals as JSON, newest first')
		.addOption(new Option('--status <status>').choices(APPROVAL_STATUSES).default('pending'))
		.option('--cursor <id>', 'start after this approval')
		.option('--json', 'accepted; the output is always JSON')
		.action((query: PageQuery) =>
			withGateway(async (gateway) => {
				const page = await listApprovals(gateway, { name: '', role: 'approver' }, query);
				printJson(page.data);
				if (page.next_cursor) console.error(`There are more. Add: --cursor ${page.next_cursor}`);
			}),
		);

	approvals
		.command('take-back')
		.description('take back your own vote on a request that still waits')
		.argument('<id>')
		.option('--as <name>', 'who voted; your system user by default', parseName)
		.action((id: string, { as }: { as?: string }) =>
			withGateway(async (gateway) => {
				const approver = { name: as ?? systemUser(), role: 'approver' } as const;
				const waiting = await takeBackVote(gateway, approver, id);
				printJson(await presentApproval(gateway.db, gateway, waiting, approver));
			}),
		);

	for (const decision of ['approve', 'reject', 'withdraw'] as const) {
		approvals
			.command(decision)
			.argument('<id>')
			.option('--comment <text>', 'the reason')
			.option('--as <name>', 'who decides; your system user by default', parseName)
			.action((id: string, { as, comment }: { as?: string; comment?: string }) =>
				withGateway(async (gateway) => {
					const approver = { name: as ?? systemUser(), role: 'approver' } as const;
					const decided = await (decision === 'withdraw'
						? withdraw(gateway, approver, id, comment)
						: castVote(gateway, approver, id, { decision, comment }));
					printJson(await presentApproval(gateway.db, gateway, decided, approver));
				}),
			);
	}
}
