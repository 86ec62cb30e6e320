import { HermesError } from '../../core/error';
import { isObject, textOf, type JsonObject } from '../../core/json';
import { refusalOutcome } from '../../core/result';
import { addQuery } from '../../core/url';
import type { PlannedRequest } from '../plan';
import type { Attempt } from '../results';
import type { Sender } from './send';

const PAGE = 200;

/** One attempt for each record of a list, or the failure that ended the reading. */
export async function readPages(
	request: PlannedRequest,
	most: number,
	send: Sender,
): Promise<Attempt[]> {
	const records: Attempt[] = [];
	let cursor = '';
	do {
		const query = { limit: Math.min(PAGE, most - records.length), cursor: cursor || undefined };
		const path = addQuery(request.path, query);
		if (path instanceof HermesError) return [{ outcome: refusalOutcome(path) }];
		const attempt = await send({ ...request, path });
		const page = attempt.outcome.result as JsonObject;
		if (attempt.outcome.error || !isObject(page) || !Array.isArray(page.data)) return [attempt];
		records.push(
			...page.data.map((result): Attempt => ({ outcome: { status: 'completed', result } })),
		);
		cursor = page.data.length > 0 ? textOf(page.next_cursor) : '';
	} while (cursor && records.length < most);
	return records;
}
