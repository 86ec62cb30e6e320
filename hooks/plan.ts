import type {
	IExecuteSingleFunctions,
	IHttpRequestMethods,
	IHttpRequestOptions,
} from 'n8n-workflow';
import type { HermesAction } from '../core/action';
import { ENDPOINTS } from '../core/api';
import type { ApiRoutes } from '../core/capabilities';
import type { HermesError } from '../core/error';
import type { Json, JsonObject } from '../core/json';
import { refusalOutcome, type Outcome } from '../core/result';
import { readOptions, type Options } from './options';
import { runOf, type Run } from './run';

export type PlannedRequest = {
	method: IHttpRequestMethods;
	/** Below the base URL, with any query. */
	path: string;
	/** The Hermes endpoint that the path amounts to, or '' for any other. */
	endpoint: string;
	/** Text is sent unchanged; an action is given its key and correlation id first. */
	body?: string | JsonObject;
	/** The API is known to honour its key, so it may be retried although nobody supplied one. */
	isRepeatable?: boolean;
};

/** One future result. The preSend hooks leave it with an `outcome`, or with a `request` to send. */
export type Step = {
	draft?: Json;
	action?: HermesAction;
	approvalRule?: string;
	request?: PlannedRequest;
	outcome?: Outcome;
	/** Gives the step that replaces this one once the API's own routes are known. */
	reconsider?: (apiRoutes: ApiRoutes) => Step;
	/** The request is for a list, of which at most this many records are wanted. */
	mostRecords?: number;
	/** The request makes a record, whose outcome is to be waited for. */
	awaitsRecord?: boolean;
	/** Adds to what the API answered, if that was a success. */
	complete?: (result: JsonObject) => JsonObject;
};

export type Asking = {
	/** What the API does once a person approves: run the action, or only say so. */
	on_approval: 'execute' | 'report';
	editable?: boolean;
};

/** What the hooks pass along for one item. */
export type Plan = {
	run: Run;
	options: Options;
	/** The Hermes endpoint of the operation, by which answers are read. */
	endpoint: string;
	isList: boolean;
	/** What the workflow says about the item's actions. */
	context?: JsonObject;
	/** The action is a call of another node's tool, which is none of the API's routes. */
	isToolCall?: boolean;
	/** Set if the node asks for approval by itself. */
	asking?: Asking;
	/** Set if the execution is to sleep until the API nudges it there. */
	resumeUrl?: string;
	steps: Step[];
};

const plans = new WeakMap<object, Plan>();

export async function startPlan(
	context: IExecuteSingleFunctions,
	request: IHttpRequestOptions,
): Promise<Plan> {
	const run = await runOf(context);
	const options = readOptions(context, run.credential);
	const plan: Plan = { run, options, endpoint: request.url, isList: false, steps: [] };
	// The pagination hook sees only the same request, and postReceive only the same context.
	plans.set(request, plan).set(context, plan);
	return plan;
}

export function planOf(key: IHttpRequestOptions | IExecuteSingleFunctions): Plan {
	return plans.get(key) as Plan;
}

/** Validate Action reports a fault in the action as its finding, not as a failure. */
export function refusal(plan: Plan, error: HermesError): Outcome {
	return refusalOutcome(error, plan.endpoint === ENDPOINTS.validate ? 'invalid' : 'failed');
}
