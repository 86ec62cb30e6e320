import type {
	DeclarativeRestApiSettings,
	IExecutePaginationFunctions,
	INodeExecutionData,
} from 'n8n-workflow';
import { jobs, type Answer, type Job } from '../job';
import { output } from '../postReceive/output';
import { inOrder } from './carryOut';
import type { Transport } from './request';
import { together } from './together';

/** The pagination hook: sends what preSend has decided, which may be any number of requests or none. */
export async function dispatch(
	this: IExecutePaginationFunctions,
	routing: DeclarativeRestApiSettings.ResultOptions,
): Promise<INodeExecutionData[]> {
	const job = jobs.get(routing.options) as Job;
	const transport: Transport = async (options) =>
		(await this.makeRoutingRequest({ ...routing, options }))[0].json as Answer;
	const turns = job.steps.map((step) => ({ job, step, transport }));
	const sending = job.asking.grouping === 'each' ? turns.map(inOrder) : together(job, turns);
	const endings = Promise.all(sending).then((all) => all.flat());
	// n8n runs no hook after this one, and none at all for a refusal or a lost reply.
	return await output(job, endings);
}
