import { clientFor } from '../../support/gateway';
import { task, useGateway, verdict, write } from '../support/fixture';

const world = useGateway();
const FORBIDDEN = [403, 'failed', 'FORBIDDEN'];
const POSTS = [
	'actions/execute',
	'actions/execute-approved',
	'actions/validate',
	'actions/dry-run',
	'approvals',
];

test.each(['', 'hk_wrong'])('the key "%s" opens no route', async (key) => {
	const stranger = clientFor(world.gateway, key);
	const replies = await Promise.all([
		...POSTS.map((path) => stranger.post(`/v1/${path}`, task())),
		...['capabilities', 'approvals', 'approvals/x', 'executions', 'executions/x'].map((path) =>
			stranger.get(`/v1/${path}`),
		),
		stranger.decide('x', 'approve'),
	]);
	for (const reply of replies)
		expect(verdict(reply)).toEqual([401, 'failed', 'AUTHENTICATION_FAILED']);
});

test('a key works in X-API-Key too', async () => {
	const headers = { 'x-api-key': world.agent.key };
	expect((await fetch(`${world.gateway.url}/v1/capabilities`, { headers })).status).toBe(200);
});

test.each(POSTS)('an approver cannot post to %s', async (path) => {
	expect(verdict(await world.approver.post(`/v1/${path}`, task()))).toEqual(FORBIDDEN);
});

test('an agent cannot decide', async () => {
	const id = await world.ask(write());
	expect(verdict(await world.agent.decide(id, 'approve'))).toEqual(FORBIDDEN);
	expect((await world.agent.get(`/v1/approvals/${id}`)).body.status).toBe('pending');
});

test('an agent sees only its own records, and an approver sees all', async () => {
	const other = await world.gateway.client('other', 'agent');
	await world.agent.execute(await world.approved(write()));
	for (const list of ['/v1/approvals', '/v1/executions']) {
		const [record] = (await world.agent.get(list)).body.data;
		expect((await other.get(list)).body.data).toEqual([]);
		expect(verdict(await other.get(`${list}/${record.id}`))).toEqual([404, 'failed', 'NOT_FOUND']);
		expect((await world.approver.get(list)).body.data[0]).toEqual(record);
		expect((await world.approver.get(`${list}/${record.id}`)).body).toEqual(record);
	}
});
