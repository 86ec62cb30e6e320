import { foldName } from '../../../core/action';
import type { GatewaySections } from '../platform/config/sections';
import type { Reader } from '../platform/database/database';
import { votersOf, type ApprovalRow } from './approvals/row';
import { listLiveTokens } from './approverTokens';
import { listApproverKeys } from './keys';
import { listPeople } from './people';
import { listRemovedApprovers } from './removedApprovers';

export type WithChannels = { config: Pick<GatewaySections, 'telegram' | 'slack' | 'email'> };

/** By folded name, since one person is one identity however they were let in. */
type Approvers = {
	/** Those with a session, an invitation, a key, or a link to Telegram, Slack or an email address. */
	current: Set<string>;
	removed: Set<string>;
	/** Those whose last way in was a key that has been revoked. */
	revoked: Set<string>;
};

export function linkedApprovers({ config }: WithChannels): string[] {
	const users = [config.telegram, config.slack, config.email].flatMap(
		(channel): Array<{ approver?: string }> => channel?.users ?? [],
	);
	return users.flatMap(({ approver }) => (approver ? foldName(approver) : []));
}

type Mailbox = { address: string; approver: string };

/** The approvers who can be written to. */
export async function listMailboxes(reader: Reader, { config }: WithChannels): Promise<Mailbox[]> {
	const removed = await listRemovedApprovers(reader);
	const added = (await listPeople(reader)).flatMap(({ name, email }) =>
		email ? { address: email, approver: name } : [],
	);
	const all = [...(config.email?.users ?? []), ...added].map(
		(one) => [`${one.address} ${foldName(one.approver)}`, one] as const,
	);
	return [...new Map(all).values()].filter(({ approver }) => !removed.includes(foldName(approver)));
}

export async function readApprovers(reader: Reader, gateway: WithChannels): Promise<Approvers> {
	const keys = await listApproverKeys(reader);
	const removed = new Set(await listRemovedApprovers(reader));
	const names = [
		...(await listLiveTokens(reader)).map(({ name }) => name),
		...keys.filter(({ revoked_at }) => revoked_at === null).map(({ name }) => name),
		...linkedApprovers(gateway),
		...(await listPeople(reader)).filter(({ email }) => email).map(({ name }) => name),
	];
	const current = new Set(names.map(foldName).filter((name) => !removed.has(name)));
	const revoked = keys.map(({ name }) => foldName(name)).filter((name) => !current.has(name));
	return { current, removed, revoked: new Set(revoked) };
}

/** Whose approval counts. While a request waits, a vote lapses with its voter's authority. */
export async function standingVoters(
	reader: Reader,
	gateway: WithChannels,
	approval: ApprovalRow,
): Promise<string[]> {
	const voters = votersOf(approval);
	if (approval.status !== 'pending' || voters.length === 0) return voters;
	const { removed, revoked } = await readApprovers(reader, gateway);
	return voters.filter((name) => !removed.has(foldName(name)) && !revoked.has(foldName(name)));
}
