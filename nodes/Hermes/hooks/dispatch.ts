import type {
	DeclarativeRestApiSettings,
	IExecutePaginationFunctions,
	IHttpRequestOptions,
	INodeExecutionData,
} from 'n8n-workflow';
import type { HermesAction } from '../../../core/action';
import { ENDPOINTS } from '../../../core/api';
import { HermesError } from '../../../core/error';
import { isObject } from '../../../core/json';
import { buildResult, refusalOutcome, withProposal, type Outcome } from '../../../core/result';
import { checkBaseUrl } from '../../../core/url';
import { identify } from './identity';
import { markForErrorOutput, stopsNode, toItem } from './output';
import { planOf, type Finished, type Plan, type Step } from './plan';
import { joinPass } from './run';
import { send, type Attempt } from './send';

type Routing = DeclarativeRestApiSettings.ResultOptions;

function checkCredential({ run: { credential } }: Plan): HermesError | undefined {
	if (credential.baseUrl) return checkBaseUrl(credential.baseUrl, credential.allowHttp);
	return new HermesError('AUTHENTICATION_FAILED', 'The node has no Hermes API credential.');
}

function asDryRun(outcome: Outcome, step: Step): Outcome {
	return {
		...outcome,
		status: outcome.status === 'completed' ? 'dry_run' : outcome.status,
		approval_required: outcome.approval_required || step.approvalRule !== undefined,
	};
}

async function finish(
	context: IExecutePaginationFunctions,
	routing: Routing,
	plan: Plan,
	index: number,
): Promise<Finished> {
	const step = plan.steps[index];
	const { request, action } = step;
	const identity = identify(context, plan, index);
	const earlier = plan.run.finished.get(identity.generatedKey);
	const changesThings =
		request && request.method !== 'GET' && request.endpoint !== ENDPOINTS.dryRun;
	if (earlier && changesThings) return earlier;

	let attempt: Attempt = { outcome: step.outcome as Outcome };
	if (request) {
		const unusable = checkCredential(plan);
		attempt = unusable
			? { outcome: refusalOutcome(unusable) }
			: await send(context, routing, request, identity);
	}
	let { outcome } = attempt;
	if (request?.endpoint === ENDPOINTS.dryRun) outcome = asDryRun(outcome, step);
	if (step.complete && !outcome.error && isObject(outcome.result)) {
		outcome = { ...outcome, result: step.complete(outcome.result) };
	}
	if (action) {
		const proposal: HermesAction = { ...action, idempotency_key: identity.suppliedKey };
		if (!identity.suppliedKey) delete proposal.idempotency_key;
		outcome = withProposal(outcome, proposal);
	}
	const finished = {
		result: buildResult(identity.subject, outcome, new Date()),
		rawResponse: attempt.reply?.body,
	};
	if (changesThings && ['completed', 'unknown'].includes(outcome.status)) {
		plan.run.finished.set(identity.generatedKey, finished);
	}
	return finished;
}

/** Pagination hook: turns each planned step into one item, in order. */
export async function dispatch(
	this: IExecutePaginationFunctions,
	routing: Routing,
): Promise<INodeExecutionData[]> {
	const plan = planOf(routing.options as IHttpRequestOptions);
	const pass = joinPass(plan.run, this.getItemIndex(), plan.options.concurrency);
	const steps = plan.steps.map(async (_, index) =>
		pass.queue(async () => {
			if (pass.isHalted) return [];
			const finished = await finish(this, routing, plan, index);
			pass.isHalted ||= stopsNode(this.getNode(), finished.result);
			return [finished];
		}),
	);
	const { includeInput, includeRawResponse } = plan.options;
	return (await Promise.all(steps)).flat().map(({ result, rawResponse }) => {
		const extras = {
			...(includeRawResponse && { raw_response: rawResponse ?? null }),
			...(includeInput && { input: this.getInputData().json }),
		};
		const item = toItem(
			this.getNode(),
			plan.run.redact({ ...result, ...extras }),
			this.getItemIndex(),
		);
		return this.getExecuteData().source ? markForErrorOutput(item) : item;
	});
}
