import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { fakeHubSpot, TOKEN } from '../../services/fakes/hubspot';
import { clientFor, replicaOf, startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';
import { rowsOf } from '../../support/store';
import { until } from '../../support/until';
import { freeze, outwait, thaw } from '../support/freeze';

const OK = { body: { ok: true } };
const IN_DOUBT = { status: 503, headers: { 'retry-after': '3600' }, body: {} };
const hubSpot = fakeHubSpot();
const drafts = new Map();
const sent = [];
/** For each path, what happens to its next calls. */
const scripts = {};
let provider, gateway, sleeper;

function gmail({ method, path, body }) {
	const id = method === 'POST' ? body.id : path.split('/').at(-1);
	if (method === 'POST' && !id) {
		const draft = { id: randomUUID(), message: { id: 'm' } };
		const mail = Buffer.from(body.message.raw, 'base64url').toString();
		drafts.set(draft.id, /^Subject: (\S+)/m.exec(mail)[1]);
		return { body: draft };
	}
	if (!drafts.has(id)) return { status: 404, body: {} };
	if (method === 'POST') sent.push(drafts.get(id));
	if (method !== 'GET') drafts.delete(id);
	return { body: { id, message: { id: 'm', labelIds: ['DRAFT'] } } };
}

function carryOut(request) {
	if (request.path === '/token') return { body: { access_token: randomUUID(), expires_in: 3599 } };
	if (request.path.startsWith('/gmail')) return gmail(request);
	return request.path.startsWith('/crm') ? hubSpot.respond(request) : OK;
}

/** Keeps back the answer to the next call of a path, and gives the function that lets it go. */
function holdNext(path, answer) {
	return new Promise((reached) => {
		(scripts[path] ??= []).push((request) => {
			const reply = answer ?? carryOut(request);
			return new Promise((resolve) => reached(() => resolve(reply)));
		});
	});
}

function actionOf(route, name, data) {
	const [target_service, operation] = route.split('.');
	return { action: route, target_service, operation, data, idempotency_key: name };
}
const mail = (name) =>
	actionOf('gmail.send', name, { to: 'a@x.example', subject: name, body: 'Hi' });
const write = (name, api = 'plain') => actionOf(`${api}.write`, name, { name });
const callsOf = (path) => provider.requests.filter((request) => request.path === path);

/** The first execution that had this key. */
async function recordOf(name) {
	const { data } = (await gateway.approver.get('/v1/executions')).body;
	return data.findLast(({ action }) => action.idempotency_key === name);
}
const reaches = (name, status) =>
	outwait(gateway.clock, async () => (await recordOf(name)).status === status);

async function mark(name, outcome) {
	const { id } = await recordOf(name);
	const { status } = await gateway.approver.post(`/v1/executions/${id}/resolution`, { outcome });
	expect(status).toBe(200);
}

async function outcomesInTrail(name) {
	const { id } = await recordOf(name);
	return rowsOf(gateway, 'audit_entries')
		.filter(({ type, record_id }) => type === 'execution.finished' && record_id === id)
		.map(({ facts }) => JSON.parse(facts).status);
}

beforeAll(async () => {
	provider = await startServer((request) => (scripts[request.path]?.shift() ?? carryOut)(request));
	const base_url = provider.url;
	const account = { client_id: 'client', client_secret: 'secret-1', refresh_token: 'refresh-1' };
	const route = (api) => ({ api, method: 'POST', path: '/{name}', sensitive: false });
	gateway = await startGateway({
		policy: { rules: [{ name: 'mail', route: 'gmail.send', effect: 'allow' }] },
		services: {
			gmail: { ...account, base_url, oauth_url: `${base_url}/token`, resend_after: '500ms' },
			crm: { base_url, access_token: TOKEN },
			custom_api: {
				apis: { plain: { base_url }, keyed: { base_url, honours_idempotency_key: true } },
				routes: { 'plain.write': route('plain'), 'keyed.write': route('keyed') },
			},
		},
	});
	sleeper = replicaOf(gateway);
	await sleeper.start();
});
afterAll(async () => {
	await sleeper?.stop('SIGKILL');
	await Promise.all([gateway?.close(), provider.close()]);
});

// One freeze serves all of these, since outwaiting a lease takes seconds.
describe('a replica that wakes after its executions were taken over', () => {
	const DRAFTS = '/gmail/v1/users/me/drafts';
	const contact = actionOf('crm.create', 'contact', { email: 'new@example.com' });
	const told = {};
	const before = {};

	beforeAll(async () => {
		const client = clientFor(sleeper, gateway.agent.key);
		const answers = [];
		const held = [];
		async function begin(action, path, answer) {
			const reached = holdNext(path, answer);
			const name = action.idempotency_key;
			const ended = client.execute(action).then(({ body }) => (told[name] = body));
			answers.push(ended);
			const early = ended.then((body) => Promise.reject(new Error(JSON.stringify(body))));
			held.push(await Promise.race([reached, early]));
		}
		await begin(mail('unsaved'), DRAFTS);
		// The refused token makes it fetch another, between saving its notes and sending.
		scripts[`${DRAFTS}/send`] = [() => ({ status: 401, body: {} })];
		await begin(mail('saved'), '/token');
		await begin(contact, '/crm/objects/2026-03/contacts/new%40example.com');
		await begin(write('late'), '/late');
		await begin(write('marked'), '/marked');
		await begin(write('refused'), '/refused', { status: 422, body: {} });
		const throttled = { status: 429, headers: { 'retry-after': '3' }, body: {} };
		await begin(write('throttled'), '/throttled', throttled);
		held.pop()();
		// Time to read that answer, so that the freeze falls into the wait before the next try.
		await sleep(300);
		await freeze(sleeper);

		await reaches('unsaved', 'failed');
		await reaches('contact', 'failed');
		await reaches('saved', 'completed');
		await reaches('throttled', 'unknown');
		await mark('throttled', 'not_done');
		await mark('marked', 'done');
		await mark('refused', 'done');
		for (const action of [mail('unsaved'), write('throttled')])
			expect((await gateway.agent.execute(action)).body.status).toBe('completed');
		for (const name of ['unsaved', 'saved', 'contact', 'late', 'marked', 'refused', 'throttled'])
			before[name] = await recordOf(name);

		for (const release of held) release();
		thaw(sleeper);
		await Promise.all(answers);
	});

	test('does not send the email that a retry has sent', () => {
		expect(sent.filter((subject) => subject === 'unsaved')).toHaveLength(1);
	});

	test('does not send the draft that settling has sent', () => {
		const ids = callsOf(`${DRAFTS}/send`).map(({ body }) => body.id);
		// The call with the refused token, and the other replica's.
		expect(ids.filter((id) => id === ids[0])).toHaveLength(2);
		expect(sent).toContain('saved');
	});

	test('does not create the contact that is on record as not created', () => {
		expect(hubSpot.effects).toEqual([]);
	});

	test('does not try again the call that a person has marked as not done', async () => {
		const { id } = await recordOf('throttled');
		const own = callsOf('/throttled').filter(({ headers }) => headers['idempotency-key'] === id);
		expect(own).toHaveLength(1);
	});

	test.each([
		['unsaved', 'failed', ['unknown', 'failed']],
		['saved', 'completed', ['unknown', 'completed']],
		['contact', 'failed', ['unknown', 'failed']],
		['throttled', 'failed', ['unknown', 'failed']],
		['late', 'completed', ['unknown']],
		['marked', 'completed', ['unknown', 'completed']],
		['refused', 'completed', ['unknown', 'completed']],
	])('leaves the record of "%s" alone, and answers %s', async (name, answer, outcomes) => {
		expect(await recordOf(name)).toEqual(before[name]);
		expect(await outcomesInTrail(name)).toEqual(outcomes);
		expect(told[name].status).toBe(answer);
	});
});

describe('a replica that wakes after its settling was taken over', () => {
	const LATE_ANSWERS = { confirmed: OK, doubted: IN_DOUBT };
	const names = Object.keys(LATE_ANSWERS);
	const before = {};

	beforeAll(async () => {
		// So that only the sleeper can begin to settle them.
		await freeze(gateway);
		const client = clientFor(sleeper, gateway.agent.key);
		const held = await Promise.all(
			names.map(async (name) => {
				// The call itself, and the first try at settling it, which follows at once.
				scripts[`/${name}`] = [() => IN_DOUBT, () => IN_DOUBT];
				const reached = holdNext(`/${name}`, LATE_ANSWERS[name]);
				expect((await client.execute(write(name, 'keyed'))).body.status).toBe('unknown');
				return { reached };
			}),
		);
		// Both fall due at once, and are taken up together.
		await freeze(sleeper);
		gateway.clock.advance(2000);
		thaw(sleeper);
		const releases = await Promise.all(held.map(({ reached }) => reached));
		await freeze(sleeper);
		thaw(gateway);
		for (const name of names) {
			await reaches(name, 'completed');
			before[name] = await recordOf(name);
		}

		for (const release of releases) release();
		thaw(sleeper);
		await until(async () => (await client.get('/v1/executions')).status === 200);
		// It ends only when it has dealt with those answers.
		await sleeper.stop();
	});

	test.each(names)('does nothing with a late answer (%s)', async (name) => {
		expect(await recordOf(name)).toEqual(before[name]);
		expect(await outcomesInTrail(name)).toEqual(['unknown', 'completed']);
		expect(callsOf(`/${name}`)).toHaveLength(4);
	});
});
