import { EventEmitter, once } from 'node:events';
import { startServer } from './server';

export const BOT_TOKEN = '7001:AAF-fake_bot-token-93b1';
const CHAT = -1001234567890;
/** Linked to the approver "dana". */
export const APPROVER = 5000000001;
/** Heard, but no approver. */
export const MEMBER = 5000000002;

const BOT = { id: 7001, is_bot: true, first_name: 'Hermes', username: 'hermes_test_bot' };
const ok = (result) => ({ body: { ok: true, result } });
const chatOf = (id) => ({ id, type: id < 0 ? 'supergroup' : 'private' });
const userOf = (id) => ({ id, is_bot: false, first_name: 'Someone' });

export function refusal(status, description, parameters) {
	return { status, body: { ok: false, error_code: status, description, parameters } };
}

/**
 * The Bot API on loopback. `sent` has the bot's messages, `answers` its answers to presses, and
 * `failures[method]` is a list of replies to give in place of the next calls.
 */
export async function startTelegram() {
	const changes = new EventEmitter();
	const fake = { sent: [], answers: [], failures: {}, conflicts: 0 };
	let [lastMessage, lastUpdate, poller, queue] = [0, 100, undefined, []];

	const methods = {
		getMe: () => ok(BOT),
		getWebhookInfo: () => ok({ url: fake.webhook?.url ?? '' }),
		setWebhook: (webhook) => ok(Boolean((fake.webhook = webhook))),
		deleteWebhook: () => ok(delete fake.webhook),
		async getUpdates({ offset = 0, timeout = 0 }, response) {
			if (fake.webhook)
				return refusal(409, "Conflict: can't use getUpdates method while webhook is active");
			queue = queue.filter(({ update_id }) => update_id >= offset);
			poller = response;
			changes.emit('change');
			const signal = AbortSignal.timeout(Math.min(timeout, 50) * 1000);
			if (queue.length === 0) await once(changes, 'change', { signal }).catch(() => {});
			if (poller === response) return ok(queue.slice(0, 100));
			if (!response.destroyed) fake.conflicts++;
			return refusal(409, 'Conflict: terminated by other getUpdates request');
		},
		sendMessage(body) {
			const buttons = body.reply_markup?.inline_keyboard.flat() ?? [];
			if (!body.text?.trim()) return refusal(400, 'Bad Request: message text is empty');
			if (body.text.length > 4096) return refusal(400, 'Bad Request: message is too long');
			if (!body.text.isWellFormed())
				return refusal(400, 'Bad Request: strings must be encoded in UTF-8');
			if (buttons.some(({ callback_data }) => Buffer.byteLength(callback_data) > 64))
				return refusal(400, 'Bad Request: BUTTON_DATA_INVALID');
			const message = { ...body, message_id: ++lastMessage, chat: chatOf(body.chat_id), from: BOT };
			fake.sent.push(message);
			return ok(message);
		},
		editMessageReplyMarkup({ message_id, reply_markup }) {
			const message = fake.sent.find((sent) => sent.message_id === message_id);
			if (JSON.stringify(message.reply_markup) === JSON.stringify(reply_markup))
				return refusal(400, 'Bad Request: message is not modified');
			return ok(Object.assign(message, { reply_markup }));
		},
		answerCallbackQuery(answer) {
			if (answer.text?.length > 200) return refusal(400, 'Bad Request: MESSAGE_TOO_LONG');
			if (fake.answers.some((given) => given.callback_query_id === answer.callback_query_id))
				return refusal(400, 'Bad Request: query is too old and response timeout expired');
			return ok(Boolean(fake.answers.push(answer)));
		},
	};
	const server = await startServer(({ path, body }, response) => {
		const [, bot, method] = path.split('/');
		if (bot !== `bot${BOT_TOKEN}`) return refusal(401, 'Unauthorized');
		const reply = fake.failures[method]?.shift() ?? methods[method]?.(body ?? {}, response);
		return reply ?? refusal(404, 'Not Found');
	});

	/** Queues an update for a poll, or posts it to the webhook. */
	async function deliver(update, secret = fake.webhook?.secret_token) {
		if (!fake.webhook) {
			queue.push(update);
			changes.emit('change');
			return update;
		}
		const headers = {
			'content-type': 'application/json',
			'x-telegram-bot-api-secret-token': secret,
		};
		const body = JSON.stringify(update);
		const { status } = await fetch(fake.webhook.url, { method: 'POST', headers, body });
		return { ...update, status };
	}
	function say({ text, replyTo, from = APPROVER, chat = CHAT, secret }) {
		const message = { message_id: ++lastMessage, chat: chatOf(chat), from: userOf(from), text };
		const update = { update_id: ++lastUpdate, message: { ...message, reply_to_message: replyTo } };
		return deliver(update, secret);
	}
	/** A client can send data that is on no button. */
	function pressWith(message, data, from = APPROVER) {
		const callback_query = { id: String(++lastUpdate), from: userOf(from), message, data };
		return deliver({ update_id: lastUpdate, callback_query });
	}
	function press(message, buttonText, from) {
		const button = message.reply_markup.inline_keyboard.flat().find((b) => b.text === buttonText);
		return pressWith(message, button.callback_data, from);
	}
	const users = [{ id: APPROVER, approver: 'dana' }, { id: MEMBER }];
	return Object.assign(fake, {
		url: server.url,
		config: { token: BOT_TOKEN, api_root: server.url, chats: [CHAT], users },
		calls: (method) => server.requests.filter(({ path }) => path.endsWith(`/${method}`)),
		unconfirmed: () => queue.length,
		/** Goes on from the ids that a stored database has seen. */
		skipTo: (id) => ([lastMessage, lastUpdate] = [id, id]),
		say,
		press,
		pressWith,
		deliver,
		close: () => (changes.emit('change'), server.close()),
	});
}
