import type { z } from 'zod';
import { plainMessage } from '../../../../core/forms/email';
import type { JsonObject } from '../../../../core/json';
import { baseUrl, duration, section } from '../../platform/config/values';
import { readMessage, readMessageToSend } from '../email/message';
import { accountKeys, missingKeys } from '../google/account';
import { googleClient, type Google } from '../google/client';
import type { Prepared, Service } from '../service';
import { createDraft, draftsUrl } from './drafts';
import { send, settleSend } from './send';

const settings = section({
	...accountKeys,
	base_url: baseUrl.default('https://gmail.googleapis.com'),
	resend_after: duration.prefault('1m'),
});

function prepareDraft(google: Google, data: JsonObject): Prepared {
	const { message, unused } = readMessage(data);
	const request = { method: 'POST', url: draftsUrl(google), message };
	return {
		request,
		destination: `POST ${request.url}`,
		unused,
		perform: (attempt) => createDraft(google, attempt, message),
	};
}

function prepareSend(google: Google, data: JsonObject, resendAfterMs: number): Prepared {
	const { message, unused } = readMessageToSend(data);
	const followed_by = { method: 'POST', url: draftsUrl(google, 'send') };
	return {
		request: { method: 'POST', url: draftsUrl(google), message, followed_by },
		destination: `POST ${followed_by.url}`,
		unused,
		perform: (attempt) => send(google, attempt, message),
		settle: (attempt) => settleSend(google, attempt, resendAfterMs),
	};
}

export const gmail: Service<z.output<typeof settings>> = {
	settings,
	handlers(given = settings.parse({})) {
		const google = googleClient({ ...given, label: 'Gmail', section: 'services.gmail' });
		const missingSetting = missingKeys(google.account);
		return {
			'gmail.create_draft': {
				missingSetting,
				plainForm: plainMessage,
				prepare: (data) => prepareDraft(google, data),
			},
			'gmail.send': {
				missingSetting,
				plainForm: plainMessage,
				prepare: (data) => prepareSend(google, data, given.resend_after),
			},
		};
	},
};
