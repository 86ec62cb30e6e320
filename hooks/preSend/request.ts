// preSend for the operations that read no action, and send the request of their routing.
import type { PreSendAction } from 'n8n-workflow';
import { HermesError, invalidData } from '../../core/error';
import type { JsonObject } from '../../core/json';
import { addQuery } from '../../core/url';
import { refused, type ApiRequest } from '../job';
import type { Item } from '../run';
import { lastPreSend, type Decided } from './hook';

/** Sends the declared request with these changes. */
export function sending({ declared }: Item, changes: Partial<ApiRequest> = {}): Decided {
	const request = { method: declared.method ?? 'GET', path: declared.url, endpoint: '' };
	return { decisions: [{ kind: 'send', request: { ...request, ...changes } }] };
}

export const prepareRequest = lastPreSend((item) => sending(item));

/** Puts a parameter in place of the path's `{id}`. */
export function prepareById(parameter: string, bodyOf?: (item: Item) => string): PreSendAction {
	return lastPreSend((item) => {
		const id = String(item.n8n.getNodeParameter(parameter, '') ?? '').trim();
		if (/^[\w-]+$/.test(id))
			return sending(item, { path: item.declared.url.replace('{id}', id), body: bodyOf?.(item) });
		return { decisions: [refused(invalidData('The ID is empty, or is not an ID.'))] };
	});
}

/** Makes the request a filtered list, read page by page. */
export const prepareList = lastPreSend((item) => {
	const { n8n, declared } = item;
	const filters = Object.entries(n8n.getNodeParameter('filters', {}) as JsonObject)
		.filter(([, value]) => value)
		.map(([name, value]) => [name, String(value)] as const);
	const status = String(n8n.getNodeParameter('status', '')) || undefined;
	const path = addQuery(declared.url, { ...Object.fromEntries(filters), status });
	if (path instanceof HermesError) return { decisions: [refused(path)] };
	const wantsAll = n8n.getNodeParameter('returnAll', false);
	const mostRecords = wantsAll ? Infinity : Number(n8n.getNodeParameter('limit', 50));
	return sending(item, { path, mostRecords });
});
