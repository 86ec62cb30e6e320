// What the guard does with a call: reserve, run the tool itself, report.
import { request } from 'undici';
import { TOOL_SERVICE } from '../../core/action';
import { ENDPOINTS, RESERVATIONS_ENDPOINT } from '../../core/api';
import type { Answer, Client } from './client';
import { dataOf, decide, toldBy, type Keys, type Told } from './load';
import type { Planned } from './plan';

/** Once only, as n8n runs a tool. The key is there for the judge, and the plain API ignores it. */
function runTool(outsideUrl: string, id: string, data: object): Promise<string> {
	return request(`${outsideUrl}/plain/write`, {
		method: 'POST',
		headers: { 'idempotency-key': id },
		body: JSON.stringify(data),
	}).then(
		({ statusCode, body }) => body.dump().then(() => (statusCode < 300 ? 'completed' : 'failed')),
		() => 'unknown',
	);
}

export async function callGuarded(
	client: Client,
	keys: Keys,
	outsideUrl: string,
	planned: Planned,
): Promise<Told> {
	const { n, path, editedAmount, isRepeated, isUnreported } = planned;
	const agent = keys.agents[n % keys.agents.length];
	let data = dataOf(planned);
	let approvalId: string | undefined;
	const reported: Record<string, string> = {};
	const reserve = (): Promise<Answer> =>
		client.send(agent, RESERVATIONS_ENDPOINT, {
			action: 'write',
			target_service: TOOL_SERVICE,
			operation: 'write',
			data,
			tool: { version: '1', allowed: path === 'direct' },
			approval_id: approvalId,
			on_repeat: 'replay',
		});
	async function run(): Promise<Answer> {
		const answer = await reserve();
		const id = answer.status === 'valid' && answer.result?.reservation_id;
		if (!id) return answer;
		const status = await runTool(outsideUrl, id, data);
		if (isUnreported) return { status };
		await client.send(agent, `${RESERVATIONS_ENDPOINT}/${id}/outcome`, { status });
		return { status: (reported[id] = status) };
	}

	if (path !== 'direct') {
		const edit = editedAmount ? { ...data, amount: editedAmount } : undefined;
		const told = await decide(client, keys, planned, await reserve(), edit);
		if (told.unexpected) return told;
		approvalId = told.approvalId;
		type Stored = { action: { data: object } };
		data = (await client.send<Stored>(agent, `${ENDPOINTS.approvals}/${approvalId}`)).action.data;
	}
	const first = run();
	// Half of the repeats race with the first call, and half follow it.
	const answers = await Promise.all(
		isRepeated ? [first, n % 2 ? run() : first.then(run)] : [first],
	);
	// A call that failed may run again, so the answer that claims most is the one to judge.
	const told = answers.map((answer) => toldBy(planned, answer, approvalId));
	const having = (wanted: string): Told | undefined => told.find(({ status }) => status === wanted);
	const odd = told.find(({ unexpected }) => unexpected);
	return { ...(odd ?? having('completed') ?? having('unknown') ?? told[0]), reported };
}
