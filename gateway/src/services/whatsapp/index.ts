import { z } from 'zod';
import { plainWhatsApp } from '../../../../core/forms/whatsapp';
import { isObject, type JsonObject } from '../../../../core/json';
import { joinUrl } from '../../../../core/url';
import { baseUrl, section } from '../../platform/config/values';
import { isOk } from '../../platform/http';
import type { ExecutionOutcome } from '../../records/executions/row';
import { done, inDoubt } from '../outcome';
import { callService } from '../retry';
import type { Attempt, Prepared, Service } from '../service';
import { failure, isThrottled } from './errors';
import { parsePhone, readMessage } from './message';

const ID_HINT = "must be the digits of Meta's phone number ID, in quotes";

const NOT_YET_DELIVERED =
	'WhatsApp accepted the message, which does not mean that it was delivered. Free text fails later if the person has not written in the last 24 hours.';

const settings = section({
	access_token: z.string().trim().optional(),
	phone_number_id: z
		.union([z.string().trim().regex(/^\d+$/, ID_HINT), z.int(ID_HINT)], ID_HINT)
		.optional(),
	template_language: z.string().default('en_US'),
	api_version: z
		.string()
		.regex(/^v\d+\.\d+$/, 'must be a version, such as v23.0')
		.default('v23.0'),
	base_url: baseUrl.default('https://graph.facebook.com'),
});
type Settings = z.output<typeof settings>;

function prepare(account: Settings, data: JsonObject): Prepared {
	const { body, unused } = readMessage(data, account.template_language);
	const path = `/${account.api_version}/${account.phone_number_id}/messages`;
	const request = { method: 'POST', url: joinUrl(account.base_url, path), body };
	async function perform({ lease, retryWithinMs }: Attempt): Promise<ExecutionOutcome> {
		const headers = { authorization: `Bearer ${account.access_token}` };
		const answer = await callService(
			lease,
			{ ...request, headers },
			{ isThrottled, retryWithinMs },
		);
		if (!isOk(answer)) return failure(answer);
		const [message] = isObject(answer.body) ? [answer.body.messages].flat() : [];
		if (!isObject(message) || !message.id) return inDoubt("WhatsApp's reply named no message.");
		const message_status = message.message_status ?? 'accepted';
		return done({ message_id: message.id, to: body.to, message_status, note: NOT_YET_DELIVERED });
	}
	// Without the API's version, which changes nothing about who sends it.
	const destination = `POST ${joinUrl(account.base_url, `/${account.phone_number_id}`)}`;
	return { request, destination, unused, perform };
}

export const whatsapp: Service<Settings> = {
	settings,
	handlers(account = settings.parse({})) {
		const missingSetting = (['access_token', 'phone_number_id'] as const)
			.filter((key) => !account[key])
			.map((key) => `services.whatsapp.${key}`)
			.join(' and ');
		return {
			'whatsapp.send': {
				missingSetting: missingSetting || undefined,
				plainForm: (data) => plainWhatsApp(data, parsePhone),
				prepare: (data) => prepare(account, data),
			},
		};
	},
};
