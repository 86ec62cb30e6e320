import type { Service } from '../service';
import { prepareCreate } from './create';
import { settings, type Account } from './hubspot';
import { prepareNote } from './note';
import { prepareUpdate } from './update';

export const crm: Service<Account> = {
	settings,
	handlers(account = settings.parse({})) {
		const missingSetting = account.access_token ? undefined : 'services.crm.access_token';
		return {
			'crm.create': { missingSetting, prepare: (data) => prepareCreate(account, data) },
			'crm.update': { missingSetting, prepare: (data) => prepareUpdate(account, data) },
			'crm.add_note': { missingSetting, prepare: (data) => prepareNote(account, data) },
		};
	},
};
