import swagger from '@fastify/swagger';
import Fastify, {
	type FastifyError,
	type FastifyInstance,
	type FastifyReply,
	type FastifyRequest,
} from 'fastify';
import { version } from '../../package.json';
import { MAX_CONTEXT_BYTES } from '../../../core/context';
import { HermesError } from '../../../core/error';
import { parseJson } from '../../../core/extract/parse';
import { MAX_BYTES } from '../../../core/limits';
import { shippedSchema, validationError } from '../../../core/schema';
import { inbox } from '../doors/inbox';
import { mcpRoutes } from '../doors/mcp/routes';
import { actionRoutes } from '../doors/rest/actions';
import { activityRoutes } from '../doors/rest/activity';
import { agentTaskRoutes } from '../doors/rest/agentTasks';
import { approvalRoutes } from '../doors/rest/approvals';
import { requireKey } from '../doors/rest/auth';
import { claimRoutes } from '../doors/rest/claims';
import { answerError } from '../doors/rest/errors';
import { executionRoutes } from '../doors/rest/executions';
import { knownValueRoutes } from '../doors/rest/knownValues';
import { reservationRoutes } from '../doors/rest/reservations';
import { metricsRoute } from '../doors/rest/metrics';
import { readyRoute } from '../doors/rest/ready';
import { reportRoutes } from '../doors/rest/reports';
import { releaseRoute, subscriptionRoutes } from '../doors/rest/subscriptions';
import { telegramWebhook } from '../doors/telegram/webhook';
import type { Gateway } from '../flows/gateway';
import { waitOnlyForRequestsOnClose } from './drain';

const ROUTES_BEHIND_A_KEY = [
	actionRoutes,
	activityRoutes,
	approvalRoutes,
	executionRoutes,
	reservationRoutes,
	knownValueRoutes,
	subscriptionRoutes,
	agentTaskRoutes,
	claimRoutes,
	mcpRoutes,
	reportRoutes,
];

/** The same reading of JSON and the same wording of faults as in the node, and no coercion. */
function useCoreRules(app: FastifyInstance): void {
	app.removeAllContentTypeParsers();
	app.addContentTypeParser<string>(
		'application/json',
		{ parseAs: 'string' },
		(_request, text, done) => {
			const body = parseJson(text || '{}', 'The body');
			if (body instanceof HermesError) done(body);
			else done(null, body);
		},
	);
	app.setValidatorCompiler(({ schema }) => {
		const validate = shippedSchema(schema);
		return (value: unknown) => ({ value, error: validationError(validate(value, '')) });
	});
	app.setSerializerCompiler(() => JSON.stringify);
}

export async function buildApp(gateway: Gateway): Promise<FastifyInstance> {
	const onError = (
		error: FastifyError,
		request: FastifyRequest,
		reply: FastifyReply,
	): Promise<FastifyReply> => answerError(gateway, error, request, reply);
	// The time to send a request. The time to answer it is not limited here.
	const requestTimeout = Math.ceil(gateway.config.requests.timeout);
	const app = Fastify({
		requestTimeout,
		http: {
			requestTimeout,
			connectionsCheckingInterval: 1000,
			// A context can come in a header, with each letter escaped.
			maxHeaderSize: 4 * MAX_CONTEXT_BYTES,
		},
		bodyLimit: MAX_BYTES,
		frameworkErrors: onError,
		routerOptions: { ignoreDuplicateSlashes: true, ignoreTrailingSlash: true },
	});
	app.decorate('gateway', gateway);
	useCoreRules(app);
	app.setErrorHandler(onError);
	waitOnlyForRequestsOnClose(app);
	app.setNotFoundHandler(async ({ method, url }) => {
		throw new HermesError('NOT_FOUND', `The gateway has no route ${method} ${url.split('?')[0]}.`);
	});
	await app.register(swagger, {
		openapi: {
			openapi: '3.1.0',
			info: { title: 'Hermes API', version },
			components: { securitySchemes: { key: { type: 'http', scheme: 'bearer' } } },
			security: [{ key: [] }],
		},
	});
	metricsRoute(app, gateway);
	readyRoute(app, gateway);
	telegramWebhook(app, gateway);
	releaseRoute(app, gateway);
	app.get(
		'/health',
		{ schema: { summary: 'Whether the process is up', security: [] } },
		async () => ({ status: 'ok' }),
	);
	app.get('/openapi.json', { schema: { summary: 'This document', security: [] } }, async () =>
		app.swagger(),
	);
	await app.register(async (api) => {
		await requireKey(api, gateway);
		for (const routes of ROUTES_BEHIND_A_KEY) routes(api, gateway);
	});
	await app.register(inbox, { prefix: '/inbox', gateway });
	return app;
}
