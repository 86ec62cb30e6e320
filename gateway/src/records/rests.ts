import { backoffMs, type Pace } from '../../../core/retry';
import { now } from '../platform/clock';
import { first, type Reader, type Transaction } from '../platform/database/database';

/** A time in which no replica tries something that has just failed. */
export type Rest = {
	/** A channel (`slack`), one of its addresses (`slack:#approvals`), or a setting (`services.email`). */
	subject: string;
	/** Safe to show. */
	cause: string;
	failing_since: number;
	ends_at: number;
	/** 1 if it is not expected to pass by itself. */
	is_lasting: number;
};

/** Refused logins lock an account, so there are five in the first hour and then one an hour. */
export const LOGIN_PACE: Pace = { shortestMs: 5 * 60_000, share: 1, longestMs: 3_600_000 };
/** A fault that goes on for this long is a lasting one. After a gap this long, a fault is a new one. */
const A_WHILE_MS = 2 * 60_000;

export type Fault = {
	cause: string;
	/** Somebody has to put it right. */
	isLasting?: boolean;
	/** The wait that the other side asked for. */
	askedMs?: number;
};

/** For a query of the outbox. It takes the time as a value. */
export const NOT_RESTING = `NOT EXISTS (SELECT 1 FROM rests WHERE ends_at > ?
	AND substr(outbox.url || ':', 1, length(subject) + 1) = subject || ':')`;

/** The subject's latest rest, which may have ended. */
export function findRest(reader: Reader, subject: string): Promise<Rest | undefined> {
	return first<Rest>(reader, 'SELECT * FROM rests WHERE subject = ?', subject);
}

export function listLastingFaults(reader: Reader): Promise<Rest[]> {
	return reader.all<Rest>('SELECT * FROM rests WHERE is_lasting = 1 ORDER BY subject');
}

/** Never shortens a rest that has begun. */
export async function startRest(
	tx: Transaction,
	subject: string,
	pace: Pace,
	{ cause, isLasting, askedMs = 0 }: Fault,
): Promise<void> {
	const earlier = await findRest(tx, subject);
	const since = earlier && now() - earlier.ends_at < A_WHILE_MS ? earlier.failing_since : now();
	await tx.run(
		`INSERT INTO rests (subject, cause, failing_since, ends_at, is_lasting) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (subject) DO UPDATE SET cause = excluded.cause, failing_since = excluded.failing_since,
		ends_at = excluded.ends_at, is_lasting = excluded.is_lasting WHERE rests.ends_at < excluded.ends_at`,
		subject,
		cause,
		since,
		now() + Math.ceil(Math.max(backoffMs(pace, now() - since), askedMs)),
		Number(isLasting || now() - since >= A_WHILE_MS),
	);
}

/** After a success. A rest that still runs stays, since it began while that call was on its way. */
export async function forgetFault(tx: Transaction, subject: string): Promise<void> {
	await tx.run('DELETE FROM rests WHERE subject = ? AND ends_at <= ?', subject, now());
}

export async function endRests(tx: Transaction): Promise<void> {
	await tx.run('DELETE FROM rests');
}
