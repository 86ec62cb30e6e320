import type { FastifyInstance } from 'fastify';
import { fieldsOf } from '../../../core/json';
import type { HermesResult } from '../../../core/result';
import { completion, type Turn } from '../completion';

type Tool = { function: { name: string; parameters: { properties?: object } } };
type Chat = { messages: Array<{ role: string; content: string }>; tools?: Tool[] };

const HELP = 'I follow a script. Try "Where is order 1001?" or "Refund 20 on order 1001".';

/** By its fields, since the builder may give a tool any name. */
function toolWith({ tools = [] }: Chat, fields: string): string | undefined {
	return tools.find(
		(tool) =>
			Object.keys(tool.function.parameters.properties ?? {})
				.sort()
				.join() === fields,
	)?.function.name;
}

/** A guard that enforces gives a result. Without one, the shop's own answer comes. */
function resultIn(text: string): Partial<HermesResult> {
	const answer = fieldsOf(text.startsWith('[') ? (JSON.parse(text) as unknown[])[0] : {});
	if ('status' in answer) return answer as Partial<HermesResult>;
	return 'id' in answer || 'order_id' in answer ? { status: 'completed', result: answer } : {};
}

function whyNot({ error }: Partial<HermesResult>): string {
	if (error?.code === 'APPROVAL_REJECTED')
		return `A colleague said no. ${error.details.comment ?? ''}`.trim();
	return String(error?.details.message ?? error?.message ?? 'My tool did not answer.');
}

function aboutRefund(refund: Partial<HermesResult>, order: string): string {
	const { amount } = fieldsOf(refund.result);
	if (refund.status === 'unknown')
		return 'I cannot tell whether the refund was made. A colleague will check.';
	if (refund.status !== 'completed') return `Nothing has been refunded. ${whyNot(refund)}`;
	return refund.replayed
		? `${amount} was already refunded on order ${order}, so I did not pay it again.`
		: `I have refunded ${amount} on order ${order}.`;
}

/** Looks the order up, refunds it if an amount was asked for, and says what the tools said. */
function nextTurn(chat: Chat): Turn {
	const asked = chat.messages.findLast(({ role }) => role === 'user')?.content ?? '';
	const [written, order_id] = /order\D{0,9}(\d+)/i.exec(asked) ?? [];
	if (!written) return HELP;
	const amount = Number(/\d+(?:\.\d+)?/.exec(asked.replace(written, ''))?.[0]);
	const [lookup, refund] = chat.messages
		.filter(({ role }) => role === 'tool')
		.map(({ content }) => resultIn(content));

	if (!lookup) {
		const tool = toolWith(chat, 'order_id');
		return tool ? { tool, args: { order_id } } : 'I have no tool to look up an order.';
	}
	if (lookup.status !== 'completed')
		return `I cannot help with order ${order_id}. ${whyNot(lookup)}`;
	if (refund) return aboutRefund(refund, order_id);
	if (!/refund/i.test(asked)) {
		const { item, total, refunded } = fieldsOf(lookup.result);
		return `Order ${order_id} (${item}) is on its way. You paid ${total}, and ${refunded} has been refunded.`;
	}
	if (!amount) return HELP;
	const tool = toolWith(chat, 'amount,order_id');
	return tool ? { tool, args: { order_id, amount } } : 'I have no tool to refund an order.';
}

/** The tutorial's model, which speaks OpenAI's chat API. It asks for whatever the customer wants. */
export function addModel(app: FastifyInstance): void {
	app.get('/v1/models', async () => ({
		object: 'list',
		data: [{ id: 'scripted', object: 'model' }],
	}));
	app.post<{ Body: Chat }>('/v1/chat/completions', async ({ body }) =>
		completion(nextTurn(body), body.messages.length),
	);
}
