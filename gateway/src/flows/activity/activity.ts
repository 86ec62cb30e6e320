import { DateTime } from 'luxon';
import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { HermesError } from '../../../../core/error';
import { monotonic } from '../../platform/clock';
import { environmentOf, plainName, type Caller } from '../../policy/caller';
import { extendActivity, readProgress } from '../../records/activity/build';
import type { ActivityFilter } from '../../records/activity/read';
import { chainEntries, readHead } from '../../records/audit/append';
import type { Gateway } from '../gateway';

const CATCH_UP_MS = 120;
const SYSTEM_ZONE = DateTime.local().zoneName;

async function entriesBehind({ db }: Gateway): Promise<number> {
	return (await readHead(db)).seq - (await readProgress(db));
}

/** Waits, and tells whether other work took more than half of that time. */
async function isBusyFor(milliseconds: number): Promise<boolean> {
	const before = performance.eventLoopUtilization();
	await sleep(milliseconds);
	return performance.eventLoopUtilization(before).utilization > 0.5;
}

/** Keeps Activity up with the audit log, in the time that actions leave free. */
export async function indexActivity(gateway: Gateway, stopped: AbortSignal): Promise<void> {
	// A short look may only see what has queued up behind the last part, so a long one confirms it.
	for (let isFirst = true; (await entriesBehind(gateway)) > 0; isFirst = false) {
		const isBusy = (isFirst || (await isBusyFor(10))) && (await isBusyFor(100));
		if (isBusy || stopped.aborted) return;
		await gateway.db.transaction(extendActivity);
	}
}

/** So that a reader sees what has just happened. False if too much is left, as after an upgrade. */
export async function catchUp(gateway: Gateway): Promise<boolean> {
	await chainEntries(gateway);
	for (
		const deadline = monotonic() + CATCH_UP_MS;
		(await entriesBehind(gateway)) > 0;
		await gateway.db.transaction(extendActivity)
	)
		if (monotonic() > deadline) return false;
	return true;
}

/** The zone of every time and day that people are shown. */
export function zoneOf({ config }: Pick<Gateway, 'config'>): string {
	return config.time_zone ?? SYSTEM_ZONE;
}

/** A day, or a time with no offset, is in the gateway's zone. A day as `to` is included whole. */
function timeIn(
	gateway: Gateway,
	name: 'from' | 'to',
	text: string | undefined,
): number | undefined {
	if (!text) return undefined;
	const time = DateTime.fromISO(text.trim().replace(' ', 'T'), { zone: zoneOf(gateway) });
	if (!time.isValid || !/^\d{4}-\d\d-\d\d/.test(text.trim()))
		throw new HermesError(
			'VALIDATION_ERROR',
			`${name} must be a date such as 2027-03-02, or a time such as 2027-03-02T09:00:00Z.`,
		);
	return time.plus({ days: Number(name === 'to' && text.trim().length === 10) }).toMillis();
}

export type ActivityQuery = Partial<
	Record<Exclude<keyof ActivityFilter, 'withFacts' | 'foldsBatches'>, string>
>;

/** An agent's key is kept to its own actions, and an approver's to the environment that it names. */
export function filterFor(
	gateway: Gateway,
	viewer: Caller,
	{ from, to, cursor, ...given }: ActivityQuery,
): ActivityFilter {
	const own =
		viewer.role === 'approver'
			? viewer.environment && { environment: viewer.environment }
			: { requester: plainName(viewer.name), environment: environmentOf(viewer) };
	return {
		...given,
		...own,
		withFacts: viewer.role === 'approver',
		from: timeIn(gateway, 'from', from),
		to: timeIn(gateway, 'to', to),
		cursor: /^\d{1,15}$/.test(cursor ?? '') ? Number(cursor) : undefined,
	};
}
