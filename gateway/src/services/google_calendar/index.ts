import { z } from 'zod';
import { joinUrl } from '../../../../core/url';
import { baseUrl, section } from '../../platform/config/values';
import { accountKeys, missingKeys } from '../google/account';
import { googleClient } from '../google/client';
import type { Service } from '../service';
import { honouringZones } from '../timeZones';
import { plainEvent, readEvent } from './event';
import { prepareInsert } from './insert';

const settings = section({
	...accountKeys,
	base_url: baseUrl.default('https://www.googleapis.com'),
	calendar_id: z.string().trim().min(1).default('primary'),
});

export const googleCalendar: Service<z.output<typeof settings>> = {
	settings,
	handlers(given = settings.parse({}), timeZone) {
		const names = { label: 'Google Calendar', section: 'services.google_calendar' };
		const google = googleClient({ ...given, ...names });
		const path = `/calendar/v3/calendars/${encodeURIComponent(given.calendar_id)}/events`;
		return {
			'google_calendar.create_event': honouringZones(['start', 'end'], {
				missingSetting: missingKeys(google.account),
				plainForm: (data) => plainEvent(data, timeZone),
				prepare(data) {
					const { event, unused } = readEvent(data, timeZone);
					return { ...prepareInsert(google, joinUrl(given.base_url, path), event), unused };
				},
			}),
		};
	},
};
