import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTask } from '../../support/actions';
import { startAgent } from '../../support/fakeAgent';
import { replicaOf, startGateway } from '../../support/gateway';
import { outwait } from '../support/freeze';

let agent, gateway;
const start = (more, headers) =>
	gateway.agent.post('/v1/agent-tasks', { prompt: 'Pick a city', schema: {}, ...more }, headers);

beforeAll(async () => {
	agent = await startAgent();
	agent.isBroken = true;
	gateway = await startGateway({ agent: agent.config });
});
afterAll(() => Promise.all([gateway?.close(), agent.close()]));

describe('the ids of an agent task are read as those of an action', () => {
	test.each([
		['a header outranks the body', 'header-1', 'body-1', 'header-1'],
		['quotes around a header are dropped', '"header-2"', undefined, 'header-2'],
		['the body counts if the header is empty', '', 'body-3', 'body-3'],
		['the body counts if the header is only its safe spelling', 'caf%C3%A9', 'café', 'café'],
	])('%s', async (_, header, inBody, expected) => {
		const headers = { 'idempotency-key': header, 'x-correlation-id': header };
		const ids = { idempotency_key: inBody, correlation_id: inBody };
		const wanted = { idempotency_key: expected, correlation_id: expected };
		expect((await gateway.agent.execute(createTask('Call', ids), headers)).body).toMatchObject(
			wanted,
		);
		const { id } = (await start(ids, headers)).body;
		const { outcome } = (await gateway.agent.post(`/v1/agent-tasks/${id}/cancel`)).body;
		expect(outcome).toMatchObject(wanted);
	});

	test('the header decides whether a request is a repeat', async () => {
		const idOf = async (header, idempotency_key) =>
			(await start({ idempotency_key }, { 'idempotency-key': header })).body.id;
		const first = await idOf('same', 'one');
		expect(await idOf('same', 'two')).toBe(first);
		expect(await idOf('other', 'one')).not.toBe(first);
	});
});

test('a queued task is cancelled once the key of its requester is revoked', async () => {
	const leaver = await gateway.client('leaver', 'agent');
	const { id } = (await leaver.post('/v1/agent-tasks', { prompt: 'Pick a city', schema: {} })).body;
	const read = async () => (await gateway.approver.get(`/v1/agent-tasks/${id}`)).body;
	// The queue waits behind its oldest task.
	for (const task of (await gateway.agent.get('/v1/agent-tasks')).body.data)
		await gateway.agent.post(`/v1/agent-tasks/${task.id}/cancel`);
	await gateway.cli('keys', 'revoke', 'leaver');
	await gateway.clock.until(async () => (await read()).outcome);
	expect(await read()).toMatchObject({
		status: 'cancelled',
		problem: expect.stringContaining('revoked'),
	});
});

test('trying a broken agent again prepares no new statements', async () => {
	await start();
	await gateway.stop('SIGKILL');
	const file = join(gateway.folder, 'statements');
	const watched = replicaOf(gateway);
	watched.env.HERMES_TEST_STATEMENTS = file;
	watched.env.NODE_OPTIONS += ` --require ${JSON.stringify(join(__dirname, '../support/logStatements.cjs'))}`;
	const triesBefore = agent.requests.length;
	try {
		await watched.start();
		await outwait(gateway.clock, () => agent.requests.length >= triesBefore + 4);
	} finally {
		await watched.stop('SIGKILL');
	}
	const statements = [...new Set(readFileSync(file, 'utf8').trim().split('\n'))];
	expect(statements).toContainEqual(expect.stringContaining('UPDATE agent_tasks'));
	const shapes = statements.map((text) => text.replace(/\d+/g, '0'));
	expect(shapes.filter((shape, index) => shapes.indexOf(shape) !== index)).toEqual([]);
});
