import type { IExecuteSingleFunctions, INodeExecutionData } from 'n8n-workflow';
import { routesIn } from '../../core/capabilities';
import { HermesError } from '../../core/error';
import { isObject } from '../../core/json';
import { promptHelp } from '../../core/prompt';
import { refusalOutcome } from '../../core/result';
import { jobs, type Answer, type Job } from '../job';
import { readPolicy } from '../policy';

/** postReceive: adds a prompt and a schema to the capabilities, if the option is on. */
export async function addPromptHelp(
	this: IExecuteSingleFunctions,
	items: INodeExecutionData[],
): Promise<INodeExecutionData[]> {
	const { item } = jobs.get(this) as Job;
	const { outcome, reply } = items[0].json as Answer;
	if (!item.options.includeAgentPrompt || outcome.error || !isObject(outcome.result)) return items;
	const policy = readPolicy(item, routesIn(outcome.result));
	if (policy instanceof HermesError) return [{ json: { outcome: refusalOutcome(policy), reply } }];
	const result = { ...outcome.result, ...promptHelp(policy) };
	return [{ json: { outcome: { ...outcome, result }, reply, warnings: policy.warnings } }];
}
