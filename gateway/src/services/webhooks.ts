import { z } from 'zod';
import { HermesError, invalidData } from '../../../core/error';
import { methodIn, plainWebhook } from '../../../core/forms/webhook';
import { textOf, type JsonObject } from '../../../core/json';
import { checkAddress } from '../../../core/limits';
import { hostList, isHostAllowed, type AllowedHost } from '../platform/config/hosts';
import { section } from '../platform/config/values';
import { isOk, N8N_STARTING } from '../platform/http';
import { signedHeaders } from '../platform/signature';
import type { ExecutionOutcome } from '../records/executions/row';
import { doubtAbout, noSuccess } from './answer';
import { checkNotMisplaced } from './misplaced';
import { done, failureOf, forNow, inDoubt, notDone } from './outcome';
import { callService } from './retry';
import type { Attempt, Prepared, Service } from './service';

const METHODS = ['POST', 'PUT', 'PATCH'];
const SECRET_HINT = 'must be whsec_ and then 24 to 64 random bytes in base64';

const settings = section({
	allowed_hosts: hostList.prefault([]),
	secret: z
		.string(SECRET_HINT)
		.trim()
		.regex(/^whsec_(?:[a-z\d+/]{4}){8,21}(?:[a-z\d+/]{2}==|[a-z\d+/]{3}=)?$/i, SECRET_HINT)
		.optional(),
});
type Settings = z.output<typeof settings>;

/** A refusal names only the host: the rest of the address can hold a token. */
function readUrl(address: string, hosts: AllowedHost[]): URL {
	const url = URL.parse(address);
	if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
		throw invalidData(
			'data.url must be an http:// or https:// address with no user name or password.',
		);
	const tooLong = checkAddress(url.href);
	if (tooLong) throw tooLong;
	if (isHostAllowed(hosts, url)) return url;
	const message = `The gateway may not call ${url.host}. Add it to services.webhooks.allowed_hosts in the gateway's config.`;
	throw new HermesError('BLOCKED_ACTION', message, { host: url.host });
}

function prepare(
	{ allowed_hosts, secret = '' }: Settings,
	{ url, method, body = {}, ...rest }: JsonObject,
): Prepared {
	const { href, host } = readUrl(textOf(url), allowed_hosts);
	const verb = methodIn(method);
	if (!METHODS.includes(verb))
		throw invalidData(`data.method must be one of ${METHODS.join(', ')}.`);
	checkNotMisplaced('body', body, rest);
	const request = { method: verb, url: href, body };
	async function perform({
		executionId,
		lease,
		retryWithinMs,
	}: Attempt): Promise<ExecutionOutcome> {
		// Not deduplicated: many receivers ignore webhook-id.
		const headers = signedHeaders(secret, executionId, body);
		const answer = await callService(lease, { ...request, headers }, { retryWithinMs });
		const { status } = answer;
		if (status >= 300 && status < 400) {
			const cause = `${host} answered with a redirect, which is not followed.`;
			return inDoubt(cause, { service_status: status });
		}
		if (!isOk(answer)) return failureOf(host, false, answer);
		if (answer.body === N8N_STARTING)
			return forNow(
				notDone('SERVICE_ERROR', `n8n at ${host} is still starting. Try again in a moment.`),
			);
		const doubt = doubtAbout(false, answer);
		if (doubt) return noSuccess(host, false, answer, doubt);
		return done({
			webhook_id: executionId,
			status,
			headers: answer.headers,
			body: answer.body,
			body_error: answer.cause,
		});
	}
	return { request, destination: `${verb} ${href}`, unused: Object.keys(rest), perform };
}

export const webhooks: Service<Settings> = {
	settings,
	handlers(given = settings.parse({})) {
		const missingSetting = (['allowed_hosts', 'secret'] as const)
			.filter((key) => !given[key]?.length)
			.map((key) => `services.webhooks.${key}`)
			.join(' and ');
		return {
			'webhooks.deliver': {
				missingSetting: missingSetting || undefined,
				plainForm: plainWebhook,
				prepare: (data) => prepare(given, data),
			},
		};
	},
};
