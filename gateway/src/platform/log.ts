import pino, { type Logger } from 'pino';
import { HermesError } from '../../../core/error';
import type { HermesResult } from '../../../core/result';
import { monotonic } from './clock';
import { STORE_UNAVAILABLE } from './database/database';

type Logging = { log: Logger };

/** These codes come in floods, so each gets one line in a while, with a count of those left out. */
const FLOODS = new Map(
	[STORE_UNAVAILABLE, 'RATE_LIMITED', 'AUTHENTICATION_FAILED'].map((code) => [
		code,
		{ seenAt: -Infinity, loggedAt: -Infinity, left_out: 0 },
	]),
);
const QUIET_MS = 10_000;

export function openLog(): Logger {
	// A log on a full disk must neither end the process nor fill its memory.
	const output = pino.destination({ sync: false, maxLength: 2 ** 24 }).on('error', () => undefined);
	return pino({ level: process.env.HERMES_LOG_LEVEL || 'info' }, output);
}

function logCode({ log }: Logging, code: string, fields: object, message: string): void {
	const flood = FLOODS.get(code);
	const left_out = flood?.left_out || undefined;
	if (flood) {
		flood.seenAt = monotonic();
		if (flood.seenAt - flood.loggedAt < QUIET_MS) return void flood.left_out++;
		Object.assign(flood, { loggedAt: flood.seenAt, left_out: 0 });
	}
	const level = code === STORE_UNAVAILABLE ? 'error' : flood ? 'warn' : 'info';
	log[level]({ code, ...fields, left_out }, message);
}

export function isOutage(error: unknown): error is HermesError {
	return error instanceof HermesError && error.code === STORE_UNAVAILABLE;
}

export function millisecondsSinceOutage(): number {
	return monotonic() - (FLOODS.get(STORE_UNAVAILABLE)?.seenAt ?? -Infinity);
}

export function logFailure(gateway: Logging, err: unknown, fields: object, message: string): void {
	if (isOutage(err)) logCode(gateway, err.code, { ...fields, cause: err.details.cause }, message);
	else gateway.log.error({ err, ...fields }, message);
}

/** The line leaves out the refusal's message, which can quote the payload. */
export function logRefusal(gateway: Logging, result: HermesResult, fields: object): void {
	const { error, correlation_id } = result;
	if (!error) return;
	const cause = error.code === STORE_UNAVAILABLE ? error.details.cause : undefined;
	const all = { ...fields, cause, correlation_id: correlation_id.slice(0, 255) };
	logCode(gateway, error.code, all, 'Refused');
}
