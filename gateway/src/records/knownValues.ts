// The values with which a person has approved an action that then completed.
import { canonicalJson, sha256 } from '../../../core/json';
import {
	knownName,
	type KnownAnswers,
	type KnownField,
	type Subject,
} from '../../../core/rules/subject';
import { currentDate, now } from '../platform/clock';
import { first, type Reader, type Transaction } from '../platform/database/database';
import { contentOf } from '../policy/content';
import { indexesOn, type Indexed, type WithIndexes } from '../policy/indexes';
import { proposalOf, type Rulebook } from '../policy/judge';
import { trackedValues, valuesOf, type KnownValue } from '../policy/known';
import { approvedAction, factsOf, requesterOf, type ApprovalRow } from './approvals/row';
import { audit } from './audit/entries';
import { executedAction, type ExecutionRow } from './executions/row';
import { listOfValues } from './pages';
import { insertRows } from './rows';

/** `times` counts the actions that completed with it, and `since` is when the first of them did. */
export type KnownRow = KnownValue & { times: number; since: number; first_id: string };

const forgottenKey = ({ environment, route, value }: KnownValue): string =>
	sha256(canonicalJson([environment, route, value]));

export function subjectOfApproval(rulebook: Rulebook, approval: ApprovalRow): Subject {
	const { action, form } = contentOf(rulebook, approvedAction(approval));
	const caller = requesterOf(approval);
	return proposalOf({ caller, action, form, facts: factsOf(approval), now: currentDate() }).subject;
}

function rowsFrom(
	rulebook: Rulebook,
	indexes: Indexed[],
	approval: ApprovalRow,
	since: number,
): KnownRow[] {
	return trackedValues(indexes, approval.route, subjectOfApproval(rulebook, approval))
		.map((value) => ({ ...value, times: 1, since, first_id: approval.id }))
		.sort((one, other) => one.id.localeCompare(other.id));
}

const COUNT_IT = 'ON CONFLICT (id) DO UPDATE SET times = known_values.times + 1';

/** For an execution that has just completed. One that ran alone teaches nothing, and only counts. */
export async function learnFrom(
	tx: Transaction,
	gateway: Rulebook & WithIndexes,
	execution: ExecutionRow,
	approval: ApprovalRow | undefined,
): Promise<void> {
	const { route, requester: name, environment } = execution;
	const indexes = indexesOn(gateway, route).filter(({ kind }) => kind === 'known');
	if (approval)
		return insertRows(tx, 'known_values', rowsFrom(gateway, indexes, approval, now()), COUNT_IT);
	if (indexes.every(({ fields }) => fields.length === 0)) return;
	const { action, form } = contentOf(gateway, executedAction(execution));
	const caller = { name, environment, role: 'agent' } as const;
	const { subject } = proposalOf({ caller, action, form, facts: {}, now: currentDate() });
	const [places, ids] = listOfValues(trackedValues(indexes, route, subject).map(({ id }) => id));
	await tx.run(`UPDATE known_values SET times = times + 1 WHERE id IN ${places}`, ...ids);
}

/** The past is read from the newest back, so an approval that is no older than the first has been counted. */
export async function learnFromPast(
	tx: Transaction,
	rulebook: Rulebook,
	index: Indexed,
	approval: ApprovalRow,
): Promise<void> {
	const text = `SELECT finished_at FROM executions WHERE id = ? AND approval_id = ? AND status = 'completed'`;
	const done = await first<{ finished_at: number }>(tx, text, approval.execution_id, approval.id);
	const ending = `${COUNT_IT}, since = excluded.since, first_id = excluded.first_id
		WHERE excluded.first_id < known_values.first_id`;
	for (const row of done ? rowsFrom(rulebook, [index], approval, done.finished_at) : []) {
		const later = 'SELECT at FROM forgotten_values WHERE id = ? AND at >= ?';
		if (!(await first(tx, later, forgottenKey(row), row.since)))
			await insertRows(tx, 'known_values', [row], ending);
	}
}

/** The ids of those that were known at the time. */
export async function knownAmong(
	reader: Reader,
	values: KnownValue[],
	at = Number.MAX_SAFE_INTEGER,
): Promise<Set<string>> {
	if (values.length === 0) return new Set();
	const [places, ids] = listOfValues(values.map(({ id }) => id));
	const text = `SELECT id FROM known_values WHERE id IN ${places} AND since <= ?`;
	return new Set((await reader.all<{ id: string }>(text, ...ids, at)).map(({ id }) => id));
}

export async function readKnown(
	reader: Reader,
	route: string,
	subject: Subject,
	fields: KnownField[],
	at?: number,
): Promise<KnownAnswers> {
	const values = fields.map((one) => valuesOf(route, subject, one));
	const known = await knownAmong(reader, values.flat(), at);
	return Object.fromEntries(
		fields.map((one, index) => [knownName(one), values[index].map(({ id }) => known.has(id))]),
	);
}

/** The other values of the same field and owner, the most used first. */
export function knownBeside(reader: Reader, { owner_key }: KnownValue): Promise<KnownRow[]> {
	const text = 'SELECT * FROM known_values WHERE owner_key = ? ORDER BY times DESC LIMIT 500';
	return reader.all(text, owner_key);
}

export function listKnown(reader: Reader, sought: string[], limit: number): Promise<KnownRow[]> {
	const text = `SELECT * FROM known_values WHERE value LIKE ? ESCAPE '!' OR lower(owner) LIKE ? ESCAPE '!'
		ORDER BY since DESC LIMIT ?`;
	return reader.all(text, ...sought.map((part) => `%${part.replace(/[!%_]/g, '!$&')}%`), limit);
}

/** On its route, under every field and owner. A rule that is added later does not learn it from the past again. */
export async function forgetValue(tx: Transaction, id: string, actor: string): Promise<void> {
	const row = await first<KnownRow>(tx, 'SELECT * FROM known_values WHERE id = ?', id);
	if (!row) return;
	const { environment, route, field, owner, value } = row;
	const text = 'DELETE FROM known_values WHERE environment = ? AND route = ? AND value = ?';
	await tx.run(text, environment, route, value);
	const ending = 'ON CONFLICT (id) DO UPDATE SET at = excluded.at';
	await insertRows(tx, 'forgotten_values', [{ id: forgottenKey(row), at: now() }], ending);
	const payload = { environment, field, owner, value };
	audit(tx, { type: 'policy.value_forgotten', actor, route, payload });
}
