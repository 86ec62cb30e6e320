import type { Gateway } from '../gateway';
import { inDoubt } from '../services/service';
import type { Reader } from '../store/database';
import { recordOutcome, type ExecutionRow } from './record';

export function findRunning(reader: Reader): Promise<ExecutionRow[]> {
	return reader.all<ExecutionRow>("SELECT * FROM executions WHERE status = 'running'");
}

/** What was running when the gateway last stopped may have happened, so it is never repeated. */
export function recoverInterrupted(gateway: Gateway, leftOver: ExecutionRow[]): Promise<void> {
	const ids = new Set(leftOver.map(({ id }) => id));
	return gateway.db.transaction(async (tx) => {
		// Read again: a gateway that was shutting down may have finished some since.
		for (const execution of (await findRunning(tx)).filter(({ id }) => ids.has(id))) {
			await recordOutcome(tx, gateway, execution, inDoubt('The gateway stopped midway.'));
		}
	});
}
