import fc from 'fast-check';
import { replicaOf, startGateway } from '../../support/gateway';
import { rowsOf, runSql } from '../../support/store';
import { Model } from '../support/lifecycle/model';
import { LIMIT, plans, QUORUM, VOTERS } from '../support/lifecycle/plan';
import { EXPIRE_AFTER_MS, play } from '../support/lifecycle/play';
import { startProvider } from '../support/lifecycle/provider';

const seed = Number(process.env.HERMES_TEST_SEED ?? 1);
const numRuns = Number(process.env.HERMES_TEST_RUNS ?? 2);
const TIMEOUT_MS = 60_000 + numRuns * 30_000;
const DECISIONS = ['approval.voted', 'approval.approved', 'approval.rejected'];
let world;

function configFor({ url }) {
	const apis = {
		plain: { base_url: `${url}/plain` },
		keyed: { base_url: `${url}/keyed`, honours_idempotency_key: true },
	};
	const routes = Object.keys(apis).flatMap((api) =>
		['pay', 'note'].map((operation) => [
			`${api}.${operation}`,
			{ api, method: 'POST', path: '/', sensitive: false },
		]),
	);
	return {
		approvals: { expire_after: `${EXPIRE_AFTER_MS}ms` },
		policy: {
			rules: [{ name: 'payments', route: '*.pay', effect: 'approve', quorum: QUORUM }],
			limits: [{ name: 'all', route: '*', per: '30d', count: LIMIT }],
		},
		services: { custom_api: { apis, routes: Object.fromEntries(routes) } },
	};
}

beforeEach(async () => {
	const provider = await startProvider();
	const gateway = await startGateway(configFor(provider));
	const keys = { bot: gateway.agent.key, manager: gateway.approver.key };
	world = { provider, gateway, keys, replicas: [gateway, replicaOf(gateway)] };
	await Promise.all([
		world.replicas[1].start(),
		...VOTERS.slice(1).map(
			async (name) => (keys[name] = await gateway.createKey(name, 'approver')),
		),
	]);
});
afterEach(async () => {
	await world.replicas[1].stop('SIGKILL');
	await Promise.all([world.gateway.close(), world.provider.close()]);
});

function checkRecords(model, approvals, executions) {
	expect(new Map(executions.map(({ id, status }) => [id, status]))).toEqual(
		new Map([...model.executions].map(([id, { status }]) => [id, status])),
	);
	expect(approvals.map(({ id }) => id).sort()).toEqual([...model.approvals.keys()].sort());
	for (const row of approvals) {
		const { status, votes, data, spentBy } = model.approvals.get(row.id);
		const stored = JSON.parse(row.edited_data) ?? JSON.parse(row.action).data;
		expect([row.status, JSON.parse(row.votes), stored]).toEqual([status, votes, data]);
		// One that was left to the gateway may also point to an earlier run with its key.
		if (spentBy || !row.on_approval) expect(row.execution_id).toBe(spentBy ?? null);
	}
}

/** Every unknown has been settled truly, so the effects are exactly the completed executions. */
function checkEffects(model, effects) {
	const stories = effects.map(({ data }) => data.story);
	expect(stories).toEqual([...new Set(stories)]);
	expect(effects.length).toBeLessThanOrEqual(LIMIT);
	const completed = [...model.executions].filter(([, { status }]) => status === 'completed');
	expect(new Map(effects.map(({ executionId, data }) => [executionId, data]))).toEqual(
		new Map(completed.map(([id, { data }]) => [id, data])),
	);
}

function checkAnswers(answers, trail, effects) {
	const decisions = trail
		.filter(({ type }) => DECISIONS.includes(type))
		.map(({ record_id, actor }) => `${record_id} ${actor}`);
	for (const { type, story, voter, sentAt, status, body } of answers) {
		if (status >= 500) expect(body.error).toMatchObject({ code: 'GATEWAY_PAUSED' });
		if (type === 'run' && body.status === 'completed')
			expect(effects.map(({ data }) => data.story)).toContain(story);
		if (type === 'run' && body.status === 'failed')
			expect(effects.map(({ executionId }) => executionId)).not.toContain(
				body.error.details.execution_id,
			);
		if (['approve', 'reject', 'edit'].includes(type) && status === 200) {
			expect(sentAt).toBeLessThan(Date.parse(body.expires_at));
			// Each accepted decision has an entry of its own.
			expect(decisions).toContain(`${body.id} ${voter}`);
			decisions.splice(decisions.indexOf(`${body.id} ${voter}`), 1);
		}
	}
}

async function checkRandomPlans() {
	const { gateway, provider } = world;
	const seen = new Set();
	const checked = new Set();
	const newRows = (table) =>
		rowsOf(gateway, table).filter(({ id, seq }) => checked.size < checked.add(id ?? seq).size);
	const property = fc.asyncProperty(plans, async (plan) => {
		// Each plan has the whole limit to itself.
		runSql(gateway, 'DELETE FROM limit_usage');
		const answers = await play(world, plan);
		const [approvals, executions, trail] = ['approvals', 'executions', 'audit_entries'].map(
			newRows,
		);
		const effects = provider.effects.splice(0);
		const model = new Model([...approvals, ...executions]);
		for (const entry of trail) model.apply(entry);
		checkRecords(model, approvals, executions);
		checkEffects(model, effects);
		checkAnswers(answers, trail, effects);
		for (const kind of model.seen) seen.add(kind);
		for (const { body } of answers) seen.add(body.error?.code);
	});
	// A race does not repeat on demand, so a failing plan is not shrunk.
	await fc.assert(property, { seed, numRuns, unbiased: true, endOnFailure: true });
	await gateway.cli('audit', 'verify');
	// Plans that got nowhere would pass every check.
	expect([...seen]).toEqual(
		expect.arrayContaining(['approval.voted', 'approval.approved', 'execution.finished']),
	);
}

test(
	'random, concurrent requests make no illegal transition and no second effect',
	checkRandomPlans,
	TIMEOUT_MS,
);
