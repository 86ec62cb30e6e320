import cookie from '@fastify/cookie';
import csrf from '@fastify/csrf-protection';
import formbody from '@fastify/formbody';
import helmet from '@fastify/helmet';
import rateLimit from '@fastify/rate-limit';
import type { FastifyError, FastifyInstance } from 'fastify';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { HermesError } from '../../../../core/error';
import { isObject, textOf } from '../../../../core/json';
import { zoneOf } from '../../flows/activity/activity';
import type { Gateway } from '../../flows/gateway';
import { isOutage, logFailure } from '../../platform/log';
import { publicUrlOf } from '../../platform/settings';
import { activityPages } from './activity';
import { auditPages } from './audit';
import { decidingPages } from './deciding';
import { editingPages } from './editing';
import { outcomePage } from './outcome';
import { overviewPage } from './overview';
import { sendPage, VIEWS } from './page';
import { peoplePages } from './people';
import { readingPages } from './reading';
import { rulesPages } from './rules';
import { cookieOptions, requireSession, SESSION_COOKIE, signInPages } from './session';
import { unclearPages } from './unclear';
import { waitingPages } from './waiting';
import { withdrawingPages } from './withdrawing';

const SIGNED_IN_PAGES = [
	waitingPages,
	readingPages,
	decidingPages,
	editingPages,
	outcomePage,
	withdrawingPages,
	unclearPages,
	auditPages,
	activityPages,
	overviewPage,
	rulesPages,
	peoplePages,
];

const PROBLEMS: Record<number, string> = {
	403: 'This form is out of date, or cookies are switched off. Go back, reload the page and try again.',
	404: 'There is no such page or request.',
	413: 'That is too much text. Go back and shorten it.',
	429: 'There were too many attempts to sign in. Wait a minute and try again.',
	500: 'The gateway failed, and its log has the cause. Look at Activity before you try again.',
	503: 'The database is unreachable or full. Look at Activity before you try again.',
};

function statusFor(error: FastifyError): number {
	if (isOutage(error)) return 503;
	if (error instanceof HermesError) return error.code === 'NOT_FOUND' ? 404 : 400;
	return error.statusCode ?? 500;
}

async function protect(app: FastifyInstance, gateway: Gateway): Promise<void> {
	await app.register(helmet, {
		contentSecurityPolicy: {
			useDefaults: false,
			directives: {
				defaultSrc: ["'none'"],
				styleSrc: ["'self'"],
				frameSrc: ["'self'"],
				formAction: ["'self'"],
				baseUri: ["'none'"],
				frameAncestors: ["'none'"],
			},
		},
		// It would bind the whole host, which is for whoever ends TLS to decide.
		strictTransportSecurity: false,
	});
	await app.register(cookie);
	await app.register(rateLimit, { global: false });
	// The session cookie is the secret, so a form's token fits one session, on any replica.
	await app.register(csrf, {
		cookieKey: SESSION_COOKIE,
		cookieOpts: cookieOptions(app, gateway),
		getToken: ({ body }) => (isObject(body) ? textOf(body._csrf) : ''),
	});
	app.addHook('onRequest', async (_request, reply) => {
		reply.header('Cache-Control', 'no-store');
	});
	app.addHook('preHandler', (request, reply, done) =>
		request.method === 'POST' ? app.csrfProtection(request, reply, done) : done(),
	);
}

export async function inbox(
	app: FastifyInstance,
	{ gateway }: { gateway: Gateway },
): Promise<void> {
	app.decorate('inboxPath', new URL(publicUrlOf(gateway.settings) + app.prefix).pathname);
	app.decorate('timeZone', () => zoneOf(gateway));
	app.decorateRequest('caller');
	app.decorateRequest('counts');
	app.decorateRequest('isAdmin', false);
	// Pages are no part of the OpenAPI document.
	app.addHook('onRoute', (route) => {
		route.schema = { hide: true };
	});
	app.removeAllContentTypeParsers();
	await app.register(formbody);
	await protect(app, gateway);
	app.setErrorHandler((error: FastifyError, _request, reply) => {
		const status = statusFor(error);
		if (status >= 500) logFailure(gateway, error, {}, 'An inbox page failed');
		return sendPage(reply.code(status), 'problem', { message: PROBLEMS[status] ?? error.message });
	});
	app.setNotFoundHandler((_request, reply) =>
		sendPage(reply.code(404), 'problem', { message: PROBLEMS[404] }),
	);

	const style = ['base.css', 'requests.css', 'lists.css', 'console.css']
		.map((file) => readFileSync(join(VIEWS, file)))
		.join('');
	app.get('/style.css', (_request, reply) => reply.type('text/css; charset=utf-8').send(style));
	signInPages(app, gateway);
	await app.register(async (signedIn) => {
		requireSession(signedIn, gateway);
		for (const addPages of SIGNED_IN_PAGES) addPages(signedIn, gateway);
	});
}
