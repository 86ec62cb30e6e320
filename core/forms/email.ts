import { plainRecipient } from '../addresses';
import type { Json, JsonObject } from '../json';
import { readAddresses } from './mailboxes';
import { listOrEach, type PlainForm } from './plainForm';

export function plainMessage({ to, cc, bcc, ...rest }: JsonObject): PlainForm {
	const plain = (value: Json | undefined, field: string): string[] =>
		readAddresses(value, field).map(({ address }) => plainRecipient(address));
	const lists = { to: plain(to, 'data.to'), cc: plain(cc, 'data.cc'), bcc: plain(bcc, 'data.bcc') };
	const given = Object.entries(lists).filter(([, addresses]) => addresses.length > 0);
	const texts = {
		...(typeof rest.subject === 'string' && { subject: rest.subject.trim() }),
		...(typeof rest.body === 'string' && { body: rest.body.replace(/\r\n?/g, '\n') }),
	};
	return {
		data: { ...Object.fromEntries(given), ...rest, ...texts },
		recipients: [...new Set(Object.values(lists).flat())],
		shapes: Object.fromEntries(given.map(([field, addresses]) => [field, listOrEach(addresses)])),
		hasAddresses: true,
	};
}
