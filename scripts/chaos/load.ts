import { setTimeout as sleep } from 'node:timers/promises';
import { ENDPOINTS } from '../../core/api';
import { CONNECTIONS, type Answer, type Client } from './client';
import type { Planned } from './plan';

const MOST_OPEN = 3 * CONNECTIONS;

export type Keys = { agents: string[]; approver: string };

/** What a client was told about one action. */
export type Told = Planned & {
	approvalId?: string;
	status?: string;
	unexpected?: Answer;
	/** The outcomes that it reported, by reservation. */
	reported?: Record<string, string>;
};

export function dataOf({ n, customer }: Planned): object {
	return { n, customer, invoice: `INV-${n}`, amount: 1, reason: 'broken' };
}

export function toldBy(planned: Planned, answer: Answer, approvalId?: string): Told {
	const { status = '' } = answer;
	const isRejected = approvalId && planned.decision === 'reject';
	const expected = isRejected ? ['rejected'] : ['completed', 'failed', 'unknown'];
	const isOverLimit = planned.customer !== undefined && answer.error?.code === 'LIMIT_EXCEEDED';
	if (isOverLimit) return { ...planned, status: 'over the limit' };
	const unexpected = expected.includes(status) ? undefined : answer;
	return { ...planned, approvalId, status, unexpected };
}

/** Votes on the request that `asked` should have filed. `data` is an edit. */
export async function decide(
	client: Client,
	keys: Keys,
	planned: Planned,
	asked: Answer,
	data?: object,
): Promise<Told> {
	const approvalId = asked.result?.approval_id;
	if (!approvalId) return { ...planned, unexpected: asked };
	const path = `${ENDPOINTS.approvals}/${approvalId}/decision`;
	const decided = await client.send(keys.approver, path, { decision: planned.decision, data });
	// A repeat hears that the first try, whose answer was lost, went through.
	const isRefused = decided.error && decided.error.code !== 'ALREADY_DECIDED';
	return { ...planned, approvalId, unexpected: isRefused ? decided : undefined };
}

/** As it was, the same in another spelling, and a near match. */
function respellings({ n, api }: Planned): object[] {
	return api === 'plain'
		? [{}, { invoice: `inv ${n}`, reason: 'Reminder' }, { invoice: `${n}` }]
		: [{}, { reason: ' Broken' }, { reason: 'It broke' }];
}

export async function carryOut(client: Client, keys: Keys, planned: Planned): Promise<Told> {
	const { n, api, path } = planned;
	const agent = keys.agents[n % keys.agents.length];
	const action = {
		action: 'write',
		target_service: api,
		operation: 'write',
		data: dataOf(planned),
		requires_approval: path !== 'direct',
		idempotency_key: `chaos-${n}`,
	};
	const execute = async (approvalId?: string): Promise<Told> => {
		const body = { ...action, approval_id: approvalId };
		return toldBy(planned, await client.send(agent, ENDPOINTS.execute, body), approvalId);
	};
	if (path === 'direct') {
		const told = await execute();
		if (planned.isRepeated && (told.status === 'completed' || told.status === 'unknown')) {
			// Only a rule that names fields holds across keys.
			const sender = api === 'plain' ? keys.agents[(n + 1) % keys.agents.length] : agent;
			const data = { ...action.data, ...respellings(planned)[n % 3] };
			await client.send(sender, ENDPOINTS.execute, {
				...action,
				data,
				idempotency_key: `again-${n}`,
			});
		}
		return told;
	}

	const on_approval = path === 'run_by_gateway' ? 'execute' : undefined;
	const asked = await client.send(agent, ENDPOINTS.approvals, {
		...action,
		on_approval,
		batch: on_approval && { key: `batch-${Math.floor(n / 1000)}`, kind: 'batch', position: n },
	});
	const told = await decide(client, keys, planned, asked);
	return on_approval || told.unexpected ? told : execute(told.approvalId);
}

/** Starts actions from many clients at once. */
export class Load {
	private readonly started: Array<Promise<Told>> = [];

	constructor(private readonly start: (n: number) => Promise<Told>) {}

	get count(): number {
		return this.started.length;
	}

	async reach(count: number): Promise<void> {
		while (this.count < count) await sleep(20);
	}

	/** Goes on until `end`, then waits for the answers still to come. */
	async run(end: Promise<unknown>): Promise<Told[]> {
		let isOver = false;
		let open = 0;
		const lane = async (): Promise<void> => {
			while (!isOver) {
				const told = this.start(this.count).finally(() => open--);
				this.started.push(told);
				// An action that waits for a dead replica's lease must not take the load off the others.
				await (++open < MOST_OPEN ? Promise.race([told, sleep(5000)]) : told);
			}
		};
		const lanes = Array.from({ length: CONNECTIONS }, lane);
		await end.finally(() => (isOver = true));
		await Promise.all(lanes);
		return Promise.all(this.started);
	}
}
