import swagger from '@fastify/swagger';
import Fastify, {
	type FastifyError,
	type FastifyInstance,
	type FastifyReply,
	type FastifyRequest,
} from 'fastify';
import { HermesError } from '../../../core/error';
import { parseJson } from '../../../core/extract/parse';
import { textOf } from '../../../core/json';
import { MAX_BYTES } from '../../../core/limits';
import { compileSchema, validationError } from '../../../core/schema';
import { version } from '../../package.json';
import { refuse } from '../actions/reply';
import { actionRoutes, subjectOf } from '../actions/routes';
import { agentTaskRoutes } from '../agentTasks/routes';
import { approvalRoutes } from '../approvals/routes';
import { subscriptionRoutes } from '../events/routes';
import { executionRoutes } from '../executions/routes';
import type { Gateway } from '../gateway';
import { inbox } from '../inbox';
import { mcpRoutes } from '../mcp/routes';
import { metricsRoute } from '../operations/metrics';
import { readyRoute } from '../operations/ready';
import { SERVICES } from '../services';
import { telegramWebhook } from '../telegram/webhook';
import { claimRoutes } from '../workers/routes';
import { auditUnread } from './auditUnread';
import { authenticate } from './auth';
import { deliver } from './deliver';
import { waitOnlyForRequestsOnClose } from './drain';

function asRefusal(gateway: Gateway, error: FastifyError, request: FastifyRequest): HermesError {
	if (error instanceof HermesError) return error;
	if (error.statusCode === 413)
		return new HermesError('INPUT_TOO_LARGE', 'The body is larger than 1 MiB.');
	if (error.statusCode === 415)
		return new HermesError('BAD_REQUEST', 'Send the body with Content-Type: application/json.');
	if (error.statusCode && error.statusCode < 500)
		return new HermesError('BAD_REQUEST', error.message);
	const correlation_id = textOf(subjectOf(request).correlation_id).slice(0, 255);
	gateway.log.error({ err: error, correlation_id }, 'A request failed');
	return new HermesError('INTERNAL_ERROR', 'The gateway failed. Its log has the cause.');
}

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
		const validate = compileSchema(schema);
		return (value: unknown) => ({ value, error: validationError(validate(value, '')) });
	});
	app.setSerializerCompiler(() => JSON.stringify);
}

export async function buildApp(gateway: Gateway): Promise<FastifyInstance> {
	const onError = async (
		error: FastifyError,
		request: FastifyRequest,
		reply: FastifyReply,
	): Promise<FastifyReply> => {
		const refusal = asRefusal(gateway, error, request);
		await auditUnread(gateway, request, refusal);
		return deliver(reply, refuse(subjectOf(request), refusal));
	};
	// The time to send a request. The time to answer it is not limited here.
	const requestTimeout = Math.ceil(gateway.config.requests.timeout);
	const app = Fastify({
		requestTimeout,
		http: { requestTimeout, connectionsCheckingInterval: 1000 },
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
	app.get(
		'/health',
		{ schema: { summary: 'Whether the process is up', security: [] } },
		async () => ({ status: 'ok' }),
	);
	app.get('/openapi.json', { schema: { summary: 'This document', security: [] } }, async () =>
		app.swagger(),
	);
	await app.register(async (api) => {
		api.decorateRequest('caller');
		api.addHook('onRequest', (request) => authenticate(gateway, request));
		for (const routes of [actionRoutes, approvalRoutes, executionRoutes, subscriptionRoutes])
			routes(api, gateway);
		agentTaskRoutes(api, gateway);
		claimRoutes(api, gateway);
		mcpRoutes(api, gateway);
		for (const service of Object.values(SERVICES)) service.routes?.(api, gateway);
	});
	await app.register(inbox, { prefix: '/inbox', gateway });
	return app;
}
