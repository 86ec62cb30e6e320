import type { HermesAction } from '../../../core/action';
import { HermesError } from '../../../core/error';
import { first, type Reader } from '../store/database';

/** An MCP call does not say which run made it, so it may come from any task that is open. */
export async function checkAttended(reader: Reader, { action }: HermesAction): Promise<void> {
	if (!(await first(reader, 'SELECT id FROM agent_tasks WHERE finished_at IS NULL LIMIT 1')))
		return;
	const message = `Action "${action}" is not for unattended agent tasks, and is refused over MCP while one is open.`;
	throw new HermesError('BLOCKED_ACTION', message, { action, rule: 'unattended' });
}
