// For a call that has run with no decision: it is put on record with the decision that it would have got.
import { HermesError } from '../../../../core/error';
import type { Facts } from '../../policy/facts';
import type { Would } from '../../records/activity/row';
import type { ExecutionOutcome, ExecutionRow } from '../../records/executions/row';
import { finishExecution } from '../../records/executions/transitions';
import { won } from '../../platform/database/database';
import type { Gateway } from '../gateway';
import { decide, type Decision } from './decide';
import { gather } from './gather';
import type { Known } from './whatIsKnown';
import type { ActionRequest } from './read';
import { startRun } from './record';
import { toolRequest, type Reservation } from './reserve';
import { withLookups } from './submit';

/** What the caller's own checks and rules said, if they had a say. */
export type OwnRuling = { would: Would; rule: string };

function rulingOf({ repeat }: Known, decision: Decision): OwnRuling {
	switch (decision.kind) {
		case 'run':
			return { would: 'allow', rule: decision.checked.verdict.rule };
		case 'ask':
			return { would: 'ask', rule: decision.hold.rule };
		case 'wait':
			return { would: 'ask', rule: decision.approval.rule };
		case 'replay':
			return { would: 'replay', rule: repeat?.rule.name ?? 'repeat: approval' };
		case 'refuse':
			return { would: 'block', rule: String(decision.error.details.rule ?? decision.error.code) };
	}
}

/** The stricter of the two. Where they agree, the gateway may only know that the caller has had its say. */
function stricterOf(gateways: OwnRuling, own: OwnRuling | undefined): OwnRuling {
	const rank = ({ would }: OwnRuling): number => ['allow', 'ask', 'block'].indexOf(would);
	if (!own || gateways.would === 'replay') return own?.would === 'block' ? own : gateways;
	const isVague = /^(?:default|requires_approval|catalog: .*)$/.test(gateways.rule);
	return rank(own) > rank(gateways) || (rank(own) === rank(gateways) && isVague) ? own : gateways;
}

/** It has happened, so it counts for repeats and limits. It spends no approval, and asks nobody. */
export async function recordWatched(
	gateway: Gateway,
	given: ActionRequest,
	call: Reservation & { ruling?: OwnRuling },
	outcome: ExecutionOutcome,
): Promise<ExecutionRow> {
	const request = toolRequest(gateway, given, call);
	return withLookups(gateway, request, false, (lookedUp) =>
		gateway.db.sharedTransaction(async (tx) => {
			const known = await gather(tx, gateway, request, lookedUp);
			if (known.earlier) return known.earlier;
			const { would, rule } = stricterOf(rulingOf(known, decide(gateway, known)), call.ruling);
			const { content } = request;
			const facts = gateway.redact(known.facts instanceof HermesError ? {} : known.facts) as Facts;
			const execution = await startRun(
				tx,
				gateway,
				{ ...known, content, facts, turns: [] },
				{ approval_id: null, approval: null, rule: 'watched', can_settle: 0, destination: null },
				known.room instanceof HermesError ? [] : known.room,
				{
					effect: would === 'ask' ? 'approve' : would === 'allow' ? would : 'block',
					...{ would, rule, is_repeat: !!known.repeat?.match?.is_same },
				},
			);
			return won(await finishExecution(tx, gateway, execution, gateway.redact(outcome)));
		}),
	);
}
