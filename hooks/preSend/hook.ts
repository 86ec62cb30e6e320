// A preSend hook can only change a request or throw, and a throw loses the result. So the hooks
// leave the request alone, and the last one hands on a job.
import type { IExecuteSingleFunctions, IHttpRequestOptions, PreSendAction } from 'n8n-workflow';
import type { JsonObject } from '../../core/json';
import { jobs, refused, type Asking, type Decision, type Job } from '../job';
import { readItem, type Item } from '../run';
import { checkVersion } from '../version';
import { hasResumed } from '../waiting/sleep';
import { identify } from './identity';

export const ASKS_NOBODY: Asking = { mode: 'returnStatus', grouping: 'each' };

/** An item's decisions, and whatever about its job differs from a plain request's. */
export type Decided = Partial<Omit<Job, 'item' | 'steps'>> & {
	decisions: Decision[];
	context?: JsonObject;
	isList?: boolean;
};

const openItems = new WeakMap<IExecuteSingleFunctions, Item>();

function handOn(item: Item, { decisions, context, isList = false, ...rest }: Decided): void {
	const { asking = ASKS_NOBODY } = rest;
	const steps = identify(item, decisions, { asking, context, isList });
	const plain = { endpoint: '', canGroup: false, isFromFields: true, warnings: [] };
	const job = { ...plain, ...rest, asking, item, steps };
	jobs.set(item.n8n, job).set(item.declared, job);
}

/** preSend, for every operation: joins the node's run. The later hooks skip an item that ends here. */
export async function startItem(
	this: IExecuteSingleFunctions,
	request: IHttpRequestOptions,
): Promise<IHttpRequestOptions> {
	const item = await readItem(this, request);
	const tooOld = checkVersion(item.run.node);
	// A woken node only gives out its results. A model's arguments are no longer there to be read.
	if (hasResumed(this)) handOn(item, { decisions: [], endpoint: request.url, isFromFields: false });
	else if (tooOld) handOn(item, { decisions: [refused(tooOld)] });
	else openItems.set(this, item);
	return request;
}

export function preSend(work: (item: Item) => unknown): PreSendAction {
	return async function (request) {
		const item = openItems.get(this);
		if (item) await work(item);
		return request;
	};
}

/** An operation's last preSend hook. Items take turns, so none overtakes one that waits for the API. */
export function lastPreSend(decide: (item: Item) => Decided | Promise<Decided>): PreSendAction {
	return preSend(async (item) => handOn(item, await item.pass.deciding(decide, item)));
}
