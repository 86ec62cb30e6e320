import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { WebSocketServer } from 'ws';
import { startServer } from './server';
import { until } from './until';

const textsIn = (block) =>
	typeof block.text === 'string' ? [block.text] : (block.elements ?? []).flatMap(textsIn);

/** Slack's Web API and Socket Mode, as its documentation describes them. `intercept` may answer a call first. */
export async function startSlack() {
	const sockets = new WebSocketServer({ host: '127.0.0.1', port: 0 });
	await once(sockets, 'listening');
	const slack = {
		messages: [],
		private: [],
		forms: [],
		acks: [],
		sockets,
		intercept: () => undefined,
	};
	sockets.on('connection', (socket) => {
		socket.on('message', (text) => slack.acks.push(JSON.parse(text).envelope_id));
		socket.send(JSON.stringify({ type: 'hello' }));
	});

	const methods = {
		'apps.connections.open': () => ({ url: `ws://127.0.0.1:${sockets.address().port}/link` }),
		'chat.postMessage'(message) {
			const posted = {
				...message,
				name: message.channel,
				channel: `C${message.channel.slice(1).toUpperCase()}`,
				ts: `1700000000.${slack.messages.length}`,
			};
			slack.messages.push(posted);
			return { channel: posted.channel, ts: posted.ts };
		},
		'chat.update'(message) {
			const posted = slack.messages.find(
				({ ts, channel }) => ts === message.ts && channel === message.channel,
			);
			return posted ? Object.assign(posted, message) : { ok: false, error: 'message_not_found' };
		},
		'chat.postEphemeral': (message) => void slack.private.push(message),
		'views.open': ({ view }) => void slack.forms.push(JSON.parse(view)),
	};
	const api = await startServer(async ({ path, text }) => {
		const call = Object.fromEntries(new URLSearchParams(text));
		if (call.blocks?.length > 13_000) return { body: { ok: false, error: 'msg_blocks_too_long' } };
		const blocks = JSON.parse(call.blocks ?? '[]');
		const buttons = blocks
			.filter(({ type }) => type === 'actions')
			.flatMap(({ elements }) => elements);
		const shown = {
			...call,
			blocks,
			buttons,
			labels: buttons.map(({ text: label }) => label.text),
			words: blocks.flatMap(textsIn).join('\n'),
		};
		return (
			(await slack.intercept(path.slice(1), shown)) ?? {
				body: { ok: true, ...methods[path.slice(1)](shown) },
			}
		);
	});

	/** Resolves once the gateway has acknowledged it. */
	async function deliver(payload, connection = 0) {
		const envelope_id = randomUUID();
		(await until(() => [...sockets.clients][connection])).send(
			JSON.stringify({ type: 'interactive', envelope_id, payload }),
		);
		await until(() => slack.acks.includes(envelope_id));
	}
	return Object.assign(slack, {
		api,
		settings: { bot_token: 'xoxb-bot-secret', app_token: 'xapp-app-secret', api_root: api.url },
		press: (user, { channel, buttons }, action, connection) =>
			deliver(
				{
					type: 'block_actions',
					user: { id: user },
					channel: { id: channel },
					trigger_id: 't',
					actions: buttons.filter(({ action_id }) => action_id === action),
				},
				connection,
			),
		submit: (user, form, value) =>
			deliver({
				type: 'view_submission',
				user: { id: user },
				view: { ...form, state: { values: { reason: { text: { value } } } } },
			}),
		close() {
			for (const socket of sockets.clients) socket.terminate();
			sockets.close();
			return api.close();
		},
	});
}
