import { randomUUID } from 'node:crypto';
import { startAgent } from '../../support/fakeAgent';
import { MEMBER, refusal, startTelegram } from '../../support/fakeTelegram';
import { startGateway } from '../../support/gateway';
import { runSql } from '../../support/store';
import { until } from '../../support/until';

let telegram, agent, gateway;
/** What the agent asks, by the prompt of the task. */
const questions = new Map();
const asked = [];

beforeAll(async () => {
	[telegram, agent] = [await startTelegram(), await startAgent({ generation: 'newer' })];
	gateway = await startGateway({ telegram: telegram.config, agent: agent.config });
	await agent.connect(gateway.url, gateway.agent.key);
	agent.script = async (run) => {
		const [, { question, times }] = [...questions].find(([prompt]) => run.text.includes(prompt));
		const ask = () => run.call('ask_user', { token: run.token, question });
		asked.push(...(await Promise.all(Array.from({ length: times }, ask))));
		await run.untilStopped();
	};
});
afterEach(async () => {
	for (const { id } of (await gateway.agent.get('/v1/agent-tasks')).body.data)
		await gateway.agent.post(`/v1/agent-tasks/${id}/cancel`, {});
	// The answer comes after any question that was still being sent.
	expect(await say('/help')).toMatch(/^Use Reply/);
});
afterAll(async () => {
	await gateway.close();
	await Promise.all([telegram.close(), agent.close()]);
});

const questionsOf = (id) =>
	telegram.sent.filter(({ text }) => text.startsWith(`The agent asks, for task ${id}`));

async function repliesTo({ id }) {
	const { history } = (await gateway.agent.get(`/v1/agent-tasks/${id}`)).body;
	return history.filter(({ type }) => type === 'reply').map(({ text, by }) => `${by}: ${text}`);
}

async function open(question, times = 1) {
	const prompt = randomUUID();
	questions.set(prompt, { question, times });
	const { id } = (await gateway.agent.post('/v1/agent-tasks', { prompt, schema: {} })).body;
	return { id, message: await until(() => questionsOf(id)[0]) };
}

/** Gives the bot's answer. */
async function say(text, more) {
	const before = telegram.sent.length;
	await telegram.say({ text, ...more });
	const isAnswer = (sent) => !sent.text.startsWith('The agent asks');
	return (await until(() => telegram.sent.slice(before).find(isAnswer))).text;
}

test('nine calls of ask_user send one message, and a plain message answers it', async () => {
	const task = await open('Which *colour*?', 9);
	await until(() => asked.length === 9);
	await telegram.say({ text: 'from a stranger', from: 666, replyTo: task.message });
	expect(await say(undefined)).toMatch(/Only text/);
	expect(questionsOf(task.id)).toHaveLength(1);
	expect(task.message.text).toMatch(/\n\nWhich \*colour\*\?$/);
	expect(task.message.parse_mode).toBeUndefined();
	expect(task.message.link_preview_options).toEqual({ is_disabled: true });
	expect(await say('blue')).toContain(`Passed on to task ${task.id}`);
	await until(() => questionsOf(task.id)[1]);
	expect(await say('late', { replyTo: task.message })).toMatch(/question is closed/);
	expect(await repliesTo(task)).toEqual(['dana: blue']);
});

test('with two open tasks a reply reaches its own, and a plain message neither', async () => {
	const [one, two] = [await open('Which day?'), await open('Which room?')];
	expect(await say('5')).toMatch(/Which question[^]*Which day\?[^]*Which room\?/);
	await say('/attic', { replyTo: two.message, from: MEMBER });
	await say('Monday', { replyTo: one.message });
	expect(await repliesTo(one)).toEqual(['dana: Monday']);
	expect(await repliesTo(two)).toEqual([`telegram:${MEMBER}: /attic`]);
});

test('a long question comes in parts, each once, and a reply to any part reaches it', async () => {
	const question = '😀'.repeat(2100);
	const before = telegram.sent.length;
	telegram.failures.sendMessage = [undefined, refusal(429, 'Slow down', { retry_after: 1 })];
	const task = await open(question);
	const last = await until(() => telegram.sent[before + 1]);
	expect((task.message.text + last.text).split('\n\n')[1]).toBe(question);
	await telegram.say({ text: 'yes', replyTo: last });
	expect(await until(async () => (await repliesTo(task))[0])).toBe('dana: yes');
	await until(() => telegram.sent.length === before + 5);
});

test('/forget clears the history of the only, the replied-to or the named task', async () => {
	expect(await say('/forget')).toBe('No task is open.');
	const one = await open('Which day?');
	await say('Monday');
	expect(await say('/forget@hermes_test_bot')).toContain(one.id);
	expect(await repliesTo(one)).toEqual([]);

	const two = await open('Which room?');
	await say('attic', { replyTo: two.message });
	expect(await say('/forget')).toMatch(new RegExp(`Which task[^]*${one.id}[^]*${two.id}`));
	expect(await say('/forget agt_missing')).toMatch(/There is no/);
	expect(await say(`/forget ${one.id}`)).toContain(one.id);
	expect(await repliesTo(two)).toEqual(['dana: attic']);
	expect(await say('/forget', { replyTo: two.message })).toContain(two.id);
	expect(await repliesTo(two)).toEqual([]);
});

test('/remember picks up the stalled task, with its history', async () => {
	const [, task] = [await open('Which day?'), await open('Which room?')];
	await say('the attic', { replyTo: task.message });
	await until(() => questionsOf(task.id)[1]);
	const stalled = "status = 'stalled', question = NULL, question_id = NULL";
	runSql(gateway, `UPDATE agent_tasks SET ${stalled} WHERE id = '${task.id}'`);
	expect(await say('/remember')).toContain(`Task ${task.id}`);
	await until(() => questionsOf(task.id)[2]);
	expect(agent.runs.at(-1).text).toContain('the attic');
});
