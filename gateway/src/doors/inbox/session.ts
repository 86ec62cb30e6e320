import type { CookieSerializeOptions } from '@fastify/cookie';
import type { FastifyInstance, FastifyReply } from 'fastify';
import type { Gateway } from '../../flows/gateway';
import {
	acceptInvitation,
	findApprover,
	LIFETIME,
	revokeToken,
} from '../../records/approverTokens';
import { rateLimitKey } from '../rest/auth';
import { redirectTo, sendPage } from './page';

export const SESSION_COOKIE = 'hermes_session';

type ByToken = { Params: { token: string } };

export function cookieOptions(app: FastifyInstance, { settings }: Gateway): CookieSerializeOptions {
	const secure = settings.publicUrl?.startsWith('https:') ?? false;
	// Lax, so that a link in a chat or an email opens signed in.
	return { path: app.inboxPath, httpOnly: true, sameSite: 'lax', secure };
}

export function signInRoutes(app: FastifyInstance, gateway: Gateway): void {
	const { db } = gateway;
	const onRequest = app.rateLimit({
		max: 30,
		timeWindow: '1 minute',
		keyGenerator: ({ ip }) => rateLimitKey(ip),
	});
	const refuse = (reply: FastifyReply): FastifyReply =>
		sendPage(reply.code(410), 'signed-out', { isLinkDead: true });

	// Mail scanners open links, so this only shows a button.
	app.get<ByToken>('/invitations/:token', { onRequest }, async ({ params, cookies }, reply) => {
		const invited = await findApprover(db, 'invitation', params.token);
		if (invited)
			return sendPage(reply, 'invitation', { name: invited.name, csrf: reply.generateCsrf() });
		// People keep the link as their way in.
		const isSignedIn = await findApprover(db, 'session', cookies[SESSION_COOKIE] ?? '');
		return isSignedIn ? redirectTo(reply, '') : refuse(reply);
	});

	app.post<ByToken>('/invitations/:token', { onRequest }, async ({ params }, reply) => {
		const session = await db.transaction((tx) => acceptInvitation(tx, params.token));
		if (!session) return refuse(reply);
		const options = { ...cookieOptions(app, gateway), maxAge: LIFETIME.session / 1000 };
		return redirectTo(reply.setCookie(SESSION_COOKIE, session, options), '');
	});
}

/** Every route of `app` is then for approvers only, and has `request.caller`. */
export function requireSession(app: FastifyInstance, gateway: Gateway): void {
	app.addHook('onRequest', async (request, reply) => {
		const token = request.cookies[SESSION_COOKIE] ?? '';
		const approver = await findApprover(gateway.db, 'session', token);
		if (!approver) return sendPage(reply.code(401), 'signed-out');
		request.caller = approver;
		return undefined;
	});

	app.post('/sign-out', async ({ cookies }, reply) => {
		await gateway.db.transaction((tx) => revokeToken(tx, cookies[SESSION_COOKIE] ?? ''));
		return redirectTo(reply.clearCookie(SESSION_COOKIE, cookieOptions(app, gateway)), '');
	});
}
