import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { clientFor } from '../../../support/gateway';
import { until } from '../../../support/until';
import { outwait } from '../freeze';
import { ROUNDS } from './plan';

export const EXPIRE_AFTER_MS = 300_000;

function actionOf({ gateway }, { name, api, operation }) {
	return {
		action: operation,
		target_service: api,
		operation,
		data: { story: name, amount: 1 },
		idempotency_key: name,
		correlation_id: String(gateway.clock.now()),
	};
}

/** Each takes a client for the chosen replica, and gives the answer if it sent anything. */
const COMMANDS = {
	async ask(client, world, story) {
		const request = { ...actionOf(world, story), on_approval: story.onApproval };
		const answer = await client.post('/v1/approvals', request);
		story.approvalId ??= answer.body.result?.approval_id;
		return answer;
	},
	approve: (client, _, { approvalId }) => approvalId && client.decide(approvalId, 'approve'),
	reject: (client, _, { approvalId }) => approvalId && client.decide(approvalId, 'reject'),
	edit: (client, _, { approvalId, name }, { amount }) =>
		approvalId && client.decide(approvalId, 'approve', { data: { story: name, amount } }),
	run(client, world, story, { by }) {
		const action = actionOf(world, story);
		if (by !== 'key') action.approval_id = story.approvalId;
		// Only its key keeps a note from running twice. For a payment, the approval must do it alone.
		if (by === 'approval' && story.operation === 'pay') action.idempotency_key = randomUUID();
		return client.execute(action);
	},
	async mark(client, world, story) {
		const { data = [] } = (await client.get('/v1/executions?status=unknown')).body;
		const execution = data.find(({ action }) => action.data.story === story.name);
		return execution && markTruly(client, world, execution);
	},
	list: (client) => client.get('/v1/approvals?limit=1'),
};

/** As a person would who has looked in the other system. */
function markTruly(client, { provider }, { id }) {
	const outcome = provider.didAct(id) ? 'done' : 'not_done';
	return client.post(`/v1/executions/${id}/resolution`, { outcome });
}

async function send(world, story, command, upset) {
	const { type, replica, voter } = command;
	const client = clientFor(world.replicas[replica], world.keys[voter ?? 'bot']);
	const sentAt = world.gateway.clock.now();
	try {
		const answer = await COMMANDS[type](client, world, story, command);
		return answer ? [{ ...command, story: story.name, sentAt, ...answer }] : [];
	} catch (error) {
		if (upset.type === 'crash' && upset.replica === replica) return [];
		throw error;
	}
}

const executionsThatAre = async ({ gateway }, status) =>
	(await gateway.approver.get(`/v1/executions?status=${status}`)).body.data;

const outwaitLeases = (world) =>
	outwait(
		world.gateway.clock,
		async () => (await executionsThatAre(world, 'running')).length === 0,
	);

/** Each runs beside a round's requests, which `begin` sends. */
const UPSETS = {
	none: (_, begin) => begin(),
	async expire({ gateway }, begin) {
		await Promise.all([begin(), sleep(15).then(() => gateway.clock.advance(EXPIRE_AFTER_MS))]);
	},
	async settle(world, begin) {
		await outwaitLeases(world);
		world.gateway.clock.advance(2000);
		await begin();
	},
	async crash({ replicas, provider }, begin, { replica }) {
		const round = begin();
		await once(provider, 'call', { signal: AbortSignal.timeout(100) }).catch(() => undefined);
		await replicas[replica].stop('SIGKILL');
		await Promise.all([round, replicas[replica].start()]);
	},
};

/** Leaves nothing that can still change, so that the records and the trail can be compared. */
async function finish(world) {
	const { clock, approver } = world.gateway;
	await until(async () => {
		await outwaitLeases(world);
		clock.advance(EXPIRE_AFTER_MS);
		for (const execution of await executionsThatAre(world, 'unknown'))
			await markTruly(approver, world, execution);
		const approvals = (await approver.get('/v1/approvals?limit=50')).body.data;
		const executions = (await approver.get('/v1/executions?limit=100')).body.data;
		return (
			approvals.every(({ outcome }) => outcome) &&
			executions.every(({ status }) => ['completed', 'failed'].includes(status))
		);
	});
	// Writes down what has expired.
	await approver.get('/v1/approvals?limit=1');
}

/** Carries a plan out on both replicas, and gives every answer that came. */
export async function play(world, plan) {
	const stories = plan.stories.map((story) => ({ ...story, name: randomUUID() }));
	for (const { name, fates } of stories) world.provider.fates.set(name, [...fates]);
	const answers = [];
	let resumeAfter;
	for (const [round, upset] of plan.upsets.entries()) {
		async function begin() {
			const sent = stories.flatMap((story) =>
				(story.bursts[round - story.delay] ?? []).map((command) =>
					send(world, story, command, upset),
				),
			);
			answers.push(...(await Promise.all(sent)).flat(2));
		}
		if (upset.type === 'pause') {
			resumeAfter = Math.min(round + upset.rounds, ROUNDS - 1);
			await Promise.all([begin(), world.gateway.cli('pause')]);
		} else await UPSETS[upset.type](world, begin, upset);
		if (round === resumeAfter) await world.gateway.cli('resume');
	}
	await finish(world);
	return answers;
}
