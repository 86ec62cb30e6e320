import type { Service } from '../service';
import { prepareCreate } from './create';
import { settings, type Account } from './hubspot';
import { prepareNote } from './note';
import { prepareUpdate } from './update';

export const crm: Service<Account> = {
	settings,
	operations(account = settings.parse({})) {
		const lacks = account.access_token ? undefined : 'services.crm.access_token';
		return {
			'crm.create': { lacks, prepare: (data) => prepareCreate(account, data) },
			'crm.update': { lacks, prepare: (data) => prepareUpdate(account, data) },
			'crm.add_note': { lacks, prepare: (data) => prepareNote(account, data) },
		};
	},
};
