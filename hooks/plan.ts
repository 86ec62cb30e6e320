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
import type { PanelRule } from '../core/rules/ruling';
import { readOptions, type Options } from './options';
import { readRules } from './policy';
import { runOf, type Run } from './run';
import { hasResumed } from './waiting/sleep';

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
	/** One of the node's Allow rules passed it. */
	isAllowed?: boolean;
	/** What the rule that holds it wants the approver to be told. */
	reason?: string;
	/** Where it goes among the requests that are put to a person together. */
	batch?: { key: string; kind: 'batch' | 'plan'; position: number };
	/** It changes nothing, so it is never answered from memory. */
	isRead?: boolean;
	request?: PlannedRequest;
	outcome?: Outcome;
	/** Gives the step that replaces this one once the API's own routes are known. */
	reconsider?: (apiRoutes: ApiRoutes) => Step;
	/** The request is for a list, of which at most this many records are wanted. */
	mostRecords?: number;
	/** The request makes a record, whose outcome is to be waited for. */
	awaitsRecord?: boolean;
	/** Adds to what the API answered, if that was a success. */
	complete?: (result: JsonObject) => JsonObject | HermesError;
};

type Asking = {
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
	/** The action is made of the node's own fields, so a fault in it is the builder's to fix. */
	isFromFields?: boolean;
	/** The model names the route, and is told the choices if it names none that can be used. */
	offersRoutes?: boolean;
	rules: PanelRule[] | HermesError;
	/** Entries of the policy that match no known route. */
	warnings?: string[];
	title?: string;
	/** Set if the actions of the whole run are put to a person together. */
	review?: 'batch' | 'plan';
	onRepeat?: 'approve' | 'replay' | 'run';
	/** The node is set to wait, but is the tool of an agent that cannot. */
	cannotWait?: boolean;
	/** Asking is only the default, so an API that cannot do it is no fault. */
	asksIfPossible?: boolean;
	/** The result is the workflow's own report of a failure, which must reach its end. */
	isReport?: boolean;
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
	const rules = run.isVersion1 || hasResumed(context) ? [] : readRules(context, run);
	const plan: Plan = { run, options, rules, endpoint: request.url, isList: false, steps: [] };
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
