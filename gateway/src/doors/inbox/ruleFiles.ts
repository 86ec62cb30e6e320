// Downloading the Rules page as YAML, and uploading such a file: its form, its preview and the saving.
import multipart from '@fastify/multipart';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { invalidData } from '../../../../core/error';
import { textOf, type JsonObject } from '../../../../core/json';
import { MAX_BYTES } from '../../../../core/limits';
import type { Gateway } from '../../flows/gateway';
import {
	changePolicy,
	entryIn,
	followConsole,
	policyAfter,
} from '../../flows/policy/consolePolicy';
import { downloadPolicy } from '../../flows/policy/exportPolicy';
import { planUpload } from '../../flows/policy/importPolicy';
import { replayMonth } from '../../flows/policy/replayPolicy';
import { asRefusal } from '../../platform/database/database';
import { policyEntryInWords } from '../words/policy';
import { typedText, type Form } from './form';
import { redirectTo, sendPage } from './page';
import { cautionsOn } from './ruleDoubts';
import { adminOnly } from './session';

/** Windows saves UTF-16 with a mark at its start. */
function decoded(file: Buffer): string {
	const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[file.toString('hex', 0, 2)] ?? 'utf-8';
	try {
		const text = new TextDecoder(encoding, { fatal: true }).decode(file);
		if (!text.includes('\0')) return text;
	} catch {
		// Refused below, as is what decodes but is no text.
	}
	throw invalidData(
		'This is not a text file in UTF-8. Save it as plain text in UTF-8, and choose it again.',
	);
}

function textIn({ file, text }: JsonObject): string {
	const chosen = Buffer.isBuffer(file) ? decoded(file) : '';
	if (chosen && textOf(text).trim())
		throw invalidData('Choose a file or paste its text, but not both.');
	return typedText(chosen || text);
}

function sendRefusal(reply: FastifyReply, error: unknown, text = ''): FastifyReply {
	const faults = asRefusal(error).message.split('\n').slice(0, 20);
	return sendPage(reply.code(422), 'rule-upload', { faults, text });
}

async function sendPreview(
	gateway: Gateway,
	reply: FastifyReply,
	text: string,
	isOutdated = false,
): Promise<FastifyReply> {
	await followConsole(gateway);
	const upload = await planUpload(gateway, text);
	const policy = await policyAfter(gateway.db, gateway, upload.changes);
	const rows = [];
	const routes = new Set<string>();
	for (const { id } of upload.changes) {
		const [before, after] = [entryIn(gateway.config.policy, id), entryIn(policy, id)];
		for (const route of [before?.route ?? [], after?.route ?? []].flat()) routes.add(route);
		rows.push({
			verb: after ? (before ? 'Changed' : 'Added') : 'Removed',
			name: (after ?? before)?.name,
			versions: [after, before].flatMap((one) =>
				one ? { words: policyEntryInWords(one), message: one.message } : [],
			),
			cautions: after ? await cautionsOn(gateway, after) : [],
		});
	}
	return sendPage(reply, 'rule-upload-preview', {
		...upload,
		rows,
		isOutdated,
		// A form would change its line breaks, and a page its invisible characters.
		encoded: Buffer.from(text).toString('base64url'),
		routes: [...routes],
		replay: routes.size > 0 && (await replayMonth(gateway, policy, [...routes])),
	});
}

async function save(
	gateway: Gateway,
	reply: FastifyReply,
	form: JsonObject,
): Promise<FastifyReply> {
	const text = Buffer.from(textOf(form.encoded), 'base64url').toString();
	const { changes, seen } = await planUpload(gateway, text);
	if (changes.length > 0 && seen !== form.seen)
		return sendPreview(gateway, reply.code(409), text, true);
	try {
		await changePolicy(gateway, reply.request.caller.name, changes, seen);
	} catch (error) {
		// A second tap, or another admin, may have got there first.
		if ((await planUpload(gateway, text)).seen !== seen) return save(gateway, reply, form);
		throw error;
	}
	return redirectTo(reply, '/rules?uploaded=1');
}

export function ruleFilePages(app: FastifyInstance, gateway: Gateway): void {
	// Before the body is read.
	const onRequest = adminOnly;

	app.get('/rules/download', async (_request, reply) => {
		const text = await downloadPolicy(gateway);
		return reply
			.type('application/yaml; charset=utf-8')
			.header('Content-Disposition', 'attachment; filename="hermes-rules.yaml"')
			.send(text);
	});

	app.get('/rules/upload', { onRequest }, (_request, reply) => sendPage(reply, 'rule-upload'));

	// In a scope of its own, so that no other page takes files.
	void app.register(async (withFiles) => {
		await withFiles.register(multipart, {
			attachFieldsToBody: 'keyValues',
			limits: { files: 1, fields: 5, fileSize: MAX_BYTES, fieldSize: 2 * MAX_BYTES },
		});
		withFiles.post<Form>('/rules/upload', { onRequest }, async ({ body = {} }, reply) => {
			try {
				// The parser cuts a longer text short, which could drop its last rules.
				if (Buffer.byteLength(textOf(body.text)) > MAX_BYTES)
					return sendRefusal(reply, invalidData('That is too much text for a file of rules.'));
				return await sendPreview(gateway, reply, textIn(body));
			} catch (error) {
				return sendRefusal(reply, error, typedText(body.text));
			}
		});
	});

	app.post<Form>(
		'/rules/upload/save',
		{ onRequest, bodyLimit: 3 * MAX_BYTES },
		({ body = {} }, reply) =>
			save(gateway, reply, body).catch((error: unknown) => sendRefusal(reply, error)),
	);
}
