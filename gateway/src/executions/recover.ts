import type { Gateway } from '../gateway';
import { inDoubt } from '../services/service';
import { recordOutcome, type ExecutionRow } from './record';

/** What was running when the gateway last stopped may have happened, so it is never repeated. */
export function recoverInterrupted({ db }: Gateway): Promise<void> {
	return db.transaction(async (tx) => {
		for (const execution of await tx.all<ExecutionRow>("SELECT * FROM executions WHERE status = 'running'")) {
			await recordOutcome(tx, execution, inDoubt('The gateway stopped midway.'));
		}
	});
}
