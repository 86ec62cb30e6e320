import { readFileSync } from 'node:fs';
import { useProvider } from '../services/fakes/provider';
import { useGmail } from '../services/support/gmail';
import { useGoogle } from '../services/support/google';
import { outputOf, runInEngine } from '../support/node';
import { until } from '../support/until';

const sample = (name) => readFileSync(`examples/actions/${name}.json`, 'utf8');
const dataOf = (name) => JSON.parse(sample(name)).data;
const mailOf = (name) => ({ ...dataOf(name), body: expect.stringContaining(dataOf(name).body) });

async function runNode({ gateway }, parameters) {
	const credential = { baseUrl: gateway.url, apiKey: gateway.agent.key };
	const run = await runInEngine({ nodes: [{ parameters }], items: [{}], credential });
	if (run.data.resultData.error) throw run.data.resultData.error;
	return outputOf(run)[0];
}
const paste = (world, manualJson, more) =>
	runNode(world, { operation: 'executeAction', inputSource: 'manualJson', manualJson, ...more });

describe('with Gmail', () => {
	const world = useGmail();

	test('the draft is saved and not sent', async () => {
		expect((await paste(world, sample('gmail-draft'))).status).toBe('completed');
		expect([...world.drafts.values()]).toMatchObject([{ mail: mailOf('gmail-draft') }]);
		expect(world.sent).toEqual([]);
	});

	test('the email is sent only after approval', async () => {
		const text = sample('email-needs-approval');
		expect((await paste(world, text)).status).toBe('approval_required');
		const { result } = await paste(world, text, { onApprovalRequired: 'request' });
		expect(world.calls).toEqual([]);
		await world.gateway.approver.decide(result.approval_id, 'approve');
		await until(() => world.sent.length);
		expect(world.sent).toMatchObject([mailOf('email-needs-approval')]);
	});

	test('the webhook dry run needs no set-up', async () => {
		expect(await paste(world, sample('webhook-dry-run'))).toMatchObject({
			status: 'dry_run',
			result: { configured: false, would_send: { data: dataOf('webhook-dry-run') } },
		});
	});

	test('the task is stored, and the raw request lists its execution', async () => {
		const stored = { status: 'completed', result: dataOf('task') };
		expect(await paste(world, sample('task'))).toMatchObject(stored);

		const fields = JSON.parse(sample('raw-request'));
		const queryParameters = JSON.stringify(fields.queryParameters);
		const listed = await runNode(world, { operation: 'rawRequest', ...fields, queryParameters });
		expect(listed.result.data[0].result).toMatchObject(stored);
	});
});

describe('with Google Calendar', () => {
	function calendarApi({ body }, { events }) {
		return ['insert', () => (events.push(body), { body: { ...body, status: 'confirmed' } })];
	}
	const world = useGoogle('google_calendar', calendarApi, () => ({ events: [] }));

	test('the event is created at once', async () => {
		const { title, start, end, description } = dataOf('calendar-event');
		expect((await paste(world, sample('calendar-event'))).status).toBe('completed');
		expect(world.events).toMatchObject([
			{ summary: title, description, start: { dateTime: start }, end: { dateTime: end } },
		]);
	});
});

describe('with a webhook receiver', () => {
	const key = Buffer.alloc(32, 'signing').toString('base64');
	const world = useProvider(
		() => ({ effects: [], respond: () => ({ body: {} }) }),
		(url) => ({ webhooks: { secret: `whsec_${key}`, allowed_hosts: [new URL(url).host] } }),
		key,
	);

	test('the dry run shows the delivery and sends nothing', async () => {
		const text = sample('webhook-dry-run').replace('https://hooks.example.com', world.server.url);
		expect(await paste(world, text)).toMatchObject({
			status: 'dry_run',
			approval_required: true,
			result: { would_send: { method: 'POST', ...JSON.parse(text).data } },
		});
		expect(world.server.requests).toEqual([]);
	});
});
