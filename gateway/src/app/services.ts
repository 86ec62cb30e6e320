import { crm } from '../services/crm';
import { customApi } from '../services/custom_api';
import { email } from '../services/email';
import { eventforge } from '../services/eventforge';
import { gmail } from '../services/gmail';
import { googleCalendar } from '../services/google_calendar';
import { reminders } from '../services/reminders';
import { reports } from '../services/reports';
import { tellingUnused, type Handler, type Service } from '../services/service';
import { tasks } from '../services/tasks';
import { webhooks } from '../services/webhooks';
import { whatsapp } from '../services/whatsapp';

/** By the name of its section in the config. */
export const SERVICES: Record<string, Service> = {
	crm,
	// Before the named routes, one of which may be email.send.
	email,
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

export type ServiceSection = { environment?: string };

export function buildHandlers(
	settings: Record<string, ServiceSection | undefined>,
	timeZone: string | undefined,
): Map<string, Handler> {
	return new Map(
		Object.entries(SERVICES).flatMap(([name, service]) =>
			Object.entries(service.handlers(settings[name], timeZone)).map(
				([route, handler]) =>
					[
						route,
						tellingUnused({
							...handler,
							environment: handler.environment ?? settings[name]?.environment,
							isOwnRecords: service.isOwnRecords,
						}),
					] as const,
			),
		),
	);
}
