import type { CookieSerializeOptions } from '@fastify/cookie';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { foldName } from '../../../../core/action';
import { textOf, type JsonObject } from '../../../../core/json';
import type { Gateway } from '../../flows/gateway';
import { personWithSession } from '../../flows/people/identify';
import { isOnlyWayIn } from '../../flows/people/leaving';
import { mailSignInLink } from '../../flows/approvals/notify';
import { logFailure } from '../../platform/log';
import { pathInInbox } from '../../records/approvals/row';
import {
	acceptInvitation,
	findApprover,
	LIFETIME,
	revokeToken,
} from '../../records/approverTokens';
import { countOpenRecords } from '../../records/health';
import { rateLimitKey } from '../rest/auth';
import { packed, type Form } from './form';
import { redirectTo, sendPage } from './page';

declare module 'fastify' {
	interface FastifyContextConfig {
		/** If the sign-in has lapsed, the form is handed back as `kept`, to be sent again. */
		keepsForm?: boolean;
	}
}

/** The most that is read from someone who is not signed in. */
const LARGEST_KEPT = 1024 * 1024;

export const SESSION_COOKIE = 'hermes_session';

type ByToken = { Params: { token: string } };

export function cookieOptions(app: FastifyInstance, { settings }: Gateway): CookieSerializeOptions {
	const secure = settings.publicUrl?.startsWith('https:') ?? false;
	// Lax, so that a link in a chat or an email opens signed in.
	return { path: app.inboxPath, httpOnly: true, sameSite: 'lax', secure };
}

/** The request or batch to show after signing in. */
function idToOpen(text: unknown): string {
	return /\b(apr|bat)_[\da-f]{26}\b/.exec(textOf(text))?.[0] ?? '';
}

function sendSignedOut({ config }: Gateway, reply: FastifyReply, more = {}): FastifyReply {
	const form = config.email && {
		csrf: reply.generateCsrf(),
		open: idToOpen(reply.request.url),
		canMail: true,
	};
	return sendPage(reply, 'signed-out', { ...form, ...more });
}

export function signInPages(app: FastifyInstance, gateway: Gateway): void {
	const { db } = gateway;
	const onRequest = app.rateLimit({
		max: 30,
		timeWindow: '1 minute',
		keyGenerator: ({ ip }) => rateLimitKey(ip),
	});
	const enter = (reply: FastifyReply): FastifyReply => {
		const id = idToOpen((reply.request.query as JsonObject).open);
		return redirectTo(reply, id && pathInInbox(id));
	};
	const refuse = (reply: FastifyReply): FastifyReply =>
		sendSignedOut(gateway, reply.code(410), { isLinkDead: true });

	/** People keep a link as their way in, and a second tap can arrive after the first has signed in. */
	async function letSignedInPass(
		{ params, cookies }: FastifyRequest<ByToken>,
		reply: FastifyReply,
	): Promise<FastifyReply | undefined> {
		const signedIn = await findApprover(db, 'session', cookies[SESSION_COOKIE] ?? '');
		if (!signedIn) return undefined;
		const invited = await findApprover(db, 'invitation', params.token);
		return !invited || foldName(invited.name) === foldName(signedIn.name)
			? enter(reply)
			: undefined;
	}
	const hooks = { onRequest, preValidation: letSignedInPass };

	// Mail scanners open links, so this only shows a button.
	app.get<ByToken>('/invitations/:token', hooks, async ({ params }, reply) => {
		const invited = await findApprover(db, 'invitation', params.token);
		return invited
			? sendPage(reply, 'invitation', { name: invited.name, csrf: reply.generateCsrf() })
			: refuse(reply);
	});

	app.post<ByToken>('/invitations/:token', hooks, async ({ params, cookies }, reply) => {
		const session = await db.transaction((tx) =>
			acceptInvitation(tx, params.token, cookies[SESSION_COOKIE] ?? ''),
		);
		if (!session) return refuse(reply);
		const options = { ...cookieOptions(app, gateway), maxAge: LIFETIME.session / 1000 };
		return enter(reply.setCookie(SESSION_COOKIE, session, options));
	});

	app.post<Form>('/sign-in', { onRequest }, async ({ body = {} }, reply) => {
		// Not awaited, so that not even the time of the answer tells who is known.
		mailSignInLink(gateway, textOf(body.email), idToOpen(body.open)).catch((error: unknown) =>
			logFailure(gateway, error, {}, 'A sign-in link was not sent'),
		);
		return sendPage(reply, 'signed-out', { isMailed: true });
	});
}

/** Never another site's form, which would then pass for the person's own. */
function canBeKept({ routeOptions, headers }: FastifyRequest): boolean {
	return (
		!!routeOptions.config.keepsForm &&
		(headers['sec-fetch-site'] ?? 'same-origin') === 'same-origin' &&
		Number(headers['content-length']) <= LARGEST_KEPT
	);
}

/** Every route of `app` is then for approvers only, and has `request.caller`. */
export function requireSession(app: FastifyInstance, gateway: Gateway): void {
	app.addHook('onRequest', async (request, reply) => {
		const token = request.cookies[SESSION_COOKIE] ?? '';
		const person = await personWithSession(gateway, token);
		if (!person)
			return canBeKept(request)
				? undefined
				: sendSignedOut(gateway, reply.code(401), { wasSent: request.method === 'POST' });
		Object.assign(request, person);
		request.counts = await countOpenRecords(gateway.db);
		return undefined;
	});
	app.addHook<Form>('preValidation', async ({ caller, body = {} }, reply) => {
		if (caller) return undefined;
		const kept = textOf(body.kept) || packed(body);
		return sendSignedOut(gateway, reply.code(401), { wasSent: true, kept });
	});

	app.post<Form>('/sign-out', async ({ cookies, caller, isAdmin, body }, reply) => {
		if (isAdmin && !body?.sure && (await isOnlyWayIn(gateway, caller.name)))
			return sendPage(reply, 'only-admin');
		await gateway.db.transaction((tx) => revokeToken(tx, cookies[SESSION_COOKIE] ?? ''));
		return redirectTo(reply.clearCookie(SESSION_COOKIE, cookieOptions(app, gateway)), '');
	});
}

/** For every route that changes anything but a decision. */
export async function adminOnly(
	request: FastifyRequest,
	reply: FastifyReply,
): Promise<FastifyReply | undefined> {
	return request.isAdmin
		? undefined
		: sendPage(reply.code(403), 'problem', { message: 'Only an admin can change this.' });
}
