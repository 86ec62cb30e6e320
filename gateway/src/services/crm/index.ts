import { plainContact } from '../../../../core/forms/contact';
import type { Handler, Service } from '../service';
import { prepareCreate } from './create';
import { settings, type Account } from './hubspot';
import { prepareNote } from './note';
import { prepareUpdate } from './update';

export const crm: Service<Account> = {
	settings,
	handlers(account = settings.parse({})) {
		const missingSetting = account.access_token ? undefined : 'services.crm.access_token';
		const handler = (prepare: typeof prepareCreate, isNew = false): Handler => ({
			missingSetting,
			plainForm: (data) => plainContact(data, isNew),
			prepare: (data) => ({ ...prepare(account, data), destination: account.base_url }),
		});
		return {
			'crm.create': handler(prepareCreate, true),
			'crm.update': handler(prepareUpdate),
			'crm.add_note': handler(prepareNote),
		};
	},
};
