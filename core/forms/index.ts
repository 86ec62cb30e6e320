import type { HermesError } from '../error';
import type { JsonObject } from '../json';
import { plainAttendees } from './attendees';
import { plainContact } from './contact';
import { plainMessage } from './email';
import { withPlainId, withPlainIds } from './ids';
import { formBy, reachingNobody, type PlainForm } from './plainForm';
import { plainRequest } from './request';
import { plainTaskQuery } from './tasks';
import { plainWebhook } from './webhook';
import { plainWhatsApp } from './whatsapp';

/** By route. The gateway's services add what takes its config or a large library, such as time zones. */
const FORMS = new Map<string, (data: JsonObject) => PlainForm>([
	['email.send', plainMessage],
	['gmail.send', plainMessage],
	['gmail.create_draft', plainMessage],
	['google_calendar.create_event', plainAttendees],
	['whatsapp.send', plainWhatsApp],
	['custom_api.request', plainRequest],
	['webhooks.deliver', plainWebhook],
	['crm.create', (data) => plainContact(data, true)],
	['crm.update', plainContact],
	['crm.add_note', plainContact],
	['tasks.create', reachingNobody],
	['tasks.complete', withPlainId],
	['tasks.list', plainTaskQuery],
	['reminders.create', reachingNobody],
	['reminders.cancel', withPlainId],
	['reports.create', reachingNobody],
]);

/** What a route of the catalog sends. An error for data that it cannot read. */
export function catalogFormOf(route: string, data: JsonObject): PlainForm | HermesError {
	return formBy(route.startsWith('eventforge.') ? withPlainIds : FORMS.get(route), data);
}
