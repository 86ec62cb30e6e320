import { HermesError } from '../../../../core/error';
import { buildResult, type Outcome } from '../../../../core/result';
import { currentDate } from '../../platform/clock';
import type { Gateway } from '../gateway';
import type { ActionRequest } from './read';
import { whyNotRun, type Reply } from './reply';
import { unusedFields } from './routeRegistry';
import { decideOnly } from './submit';

function replyWith({ content }: ActionRequest, outcome: Outcome): Reply {
	return { result: buildResult(content.action, outcome, currentDate()) };
}

/** Throws whatever would keep the action from running now. */
export async function validateAction(gateway: Gateway, request: ActionRequest): Promise<Reply> {
	const [known, decision] = await decideOnly(gateway, request);
	if (decision.kind === 'replay') {
		// Not "valid", which a workflow may take as permission to carry the action out by itself.
		const message =
			'The same action was already carried out, so it would get that result and not run.';
		throw new HermesError('ALREADY_DONE', message, { execution_id: decision.execution.id });
	}
	if (decision.kind !== 'run') throw whyNotRun(gateway, known, decision);
	const { verdict, prepared } = decision.checked;
	const result = { valid: true, rule: verdict.rule, unused_fields: unusedFields(prepared) };
	return replyWith(request, { status: 'valid', result });
}

/** Throws if the action would be refused for anything but a pause or a missing setting. */
export async function dryRunAction(gateway: Gateway, request: ActionRequest): Promise<Reply> {
	const [known, decision] = await decideOnly(gateway, request);
	if (decision.kind === 'replay') {
		const result = { decision: 'replay', execution_id: decision.execution.id };
		return replyWith(request, { status: 'dry_run', result });
	}
	const stop = decision.kind === 'run' ? undefined : whyNotRun(gateway, known, decision);
	if (!decision.checked) throw stop;
	const held = decision.kind === 'refuse' ? undefined : stop;
	const { verdict, prepared } = decision.checked;
	const isReady = !(prepared instanceof HermesError);
	const result = {
		decision: held ? 'approve' : 'allow',
		rule: held?.details.rule ?? verdict.rule,
		message: held?.details.message,
		configured: isReady,
		setup: isReady ? undefined : prepared.message,
		unused_fields: unusedFields(prepared),
		would_send: isReady
			? gateway.redact(prepared.request)
			: { route: known.content.route, data: known.content.action.data },
	};
	return replyWith(request, { status: 'dry_run', result, approval_required: !!held });
}
