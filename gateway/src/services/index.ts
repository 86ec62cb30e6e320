import { crm } from './crm';
import { customApi } from './custom_api';
import { eventforge } from './eventforge';
import { gmail } from './gmail';
import { googleCalendar } from './google_calendar';
import { reminders } from './reminders';
import { reports } from './reports';
import type { Operation, Service } from './service';
import { tasks } from './tasks';
import { webhooks } from './webhooks';
import { whatsapp } from './whatsapp';

/** By the name of its section in the config. */
export const SERVICES: Record<string, Service> = {
	crm,
	custom_api: customApi,
	eventforge,
	gmail,
	google_calendar: googleCalendar,
	reminders,
	reports,
	tasks,
	webhooks,
	whatsapp,
};

export function buildOperations(
	settings: Record<string, unknown>,
	timeZone: string | undefined,
): Map<string, Operation> {
	return new Map(
		Object.entries(SERVICES).flatMap(([name, service]) =>
			Object.entries(service.operations(settings[name], timeZone)),
		),
	);
}
