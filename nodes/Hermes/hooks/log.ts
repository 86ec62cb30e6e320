import type { Logger } from 'n8n-workflow';
import { headerSafe } from '../../../core/api';
import type { Identity } from './identity';
import type { LogLevel } from './options';
import type { PlannedRequest } from './plan';

const LEVELS: LogLevel[] = ['error', 'warn', 'info', 'debug'];

/** The node's only way to n8n's log, so that no key, header, query or body can get there. */
export function requestLog(
	logger: Logger,
	limit: LogLevel | undefined,
	{ method, path }: PlannedRequest,
	{ subject }: Identity,
): (level: LogLevel, attempt: number, status?: string | number) => void {
	return (level, attempt, status) => {
		if (LEVELS.indexOf(level) > LEVELS.indexOf(limit ?? 'warn')) return;
		const correlation = headerSafe(subject.correlation_id);
		const endpoint = path.split('?')[0];
		logger[level](
			`Hermes ${method} ${endpoint} attempt=${attempt} status=${status} correlation_id=${correlation}`,
		);
	};
}
