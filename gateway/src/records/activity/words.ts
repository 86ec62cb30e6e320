import { foldName } from '../../../../core/action';
import { isObject, sha256, type Json } from '../../../../core/json';
import type { Database, SqlValue, Transaction } from '../../platform/database/database';
import { foldForSearch, valuesIn } from '../../platform/searchText';
import { peopleOf, type ActivityRow } from './row';

// The text index. It is given finished words, so that both stores find the same.

const WORD =
	/\d{1,64}\.\d+(?![\p{L}\p{N}])|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}])[\p{L}\p{N}\p{Mc}])+/gu;
const LONGEST_WORD = 64;
/** PostgreSQL takes a megabyte for one row. */
const MOST_WORDS = 3500;

export function wordsOf(text: string): string[] {
	return (foldForSearch(text).match(WORD) ?? []).map((word) =>
		word.slice(0, LONGEST_WORD).toWellFormed(),
	);
}

/** A filter is a word too, of a form that no text can give, so that one index answers any mix of them. */
export function filterWord(
	kind: 'route' | 'requester' | 'status' | 'person' | 'environment',
	value: string,
): string {
	return `_${sha256(`${kind} ${kind === 'requester' ? value : foldName(value)}`).slice(0, 12)}`;
}

/** Not the facts, since an agent could search for what it may not see. */
export function wordsFor(row: ActivityRow, payloads: Array<Json | undefined>): string {
	const values = payloads
		.filter(isObject)
		.map(({ data, context, idempotency_key }) => [context, idempotency_key, data]);
	const written = wordsOf(
		valuesIn([row.approval_id, row.execution_id, row.correlation_id, row.route, values]).join(' '),
	);
	// So that 7781 finds the order A7781.
	const numbers = written.flatMap((word) => /^\p{L}{1,8}(\d{3,})$/u.exec(word)?.[1] ?? []);
	const filters = [
		filterWord('route', row.route),
		filterWord('requester', row.requester),
		filterWord('status', row.status),
		filterWord('environment', row.environment),
		...peopleOf(row).map((name) => filterWord('person', name)),
	];
	return [...new Set([...filters, ...written, ...numbers])].slice(0, MOST_WORDS).join(' ');
}

export async function storeWords(
	tx: Transaction,
	rows: Array<{ seq: number; words: string }>,
): Promise<void> {
	if (tx.dialect === 'sqlite') {
		for (const { seq, words } of rows)
			await tx.run(
				'INSERT OR REPLACE INTO activity_words (rowid, words) VALUES (CAST(? AS INTEGER), ?)',
				seq,
				words,
			);
		return;
	}
	await tx.run(
		`INSERT INTO activity_words SELECT seq, array_to_tsvector(string_to_array(words, ' '))
			FROM json_to_recordset(?::json) AS given (seq BIGINT, words TEXT)
			ON CONFLICT (seq) DO UPDATE SET words = excluded.words`,
		JSON.stringify(rows),
	);
}

/** How many entries back PostgreSQL looks row by row, before it asks the index for all matches. */
const RECENT = 20_000;

/** The newest rows in the range that have every word. */
export async function findByWords(
	db: Database,
	words: string[],
	[first, last]: [number, number],
	limit: number,
): Promise<number[]> {
	const find = async (text: string, ...values: SqlValue[]): Promise<number[]> =>
		(await db.all<{ seq: number }>(text, ...values, limit)).map(({ seq }) => seq);
	if (db.dialect === 'sqlite') {
		const text = `SELECT rowid AS seq FROM activity_words WHERE activity_words MATCH ?
			AND rowid >= CAST(? AS INTEGER) AND rowid <= CAST(? AS INTEGER) ORDER BY rowid DESC LIMIT ?`;
		return find(text, words.map((word) => `"${word}"`).join(' '), first, last);
	}
	// A common word is found soonest in order, and a rare one by the index. The planner cannot tell which it is.
	const query = words.map((word) => `'${word}'`).join(' & ');
	const inOrder = `SELECT seq FROM (SELECT * FROM activity_words WHERE seq >= ? AND seq <= ? ORDER BY seq DESC OFFSET 0) recent
		WHERE words @@ ?::tsquery LIMIT ?`;
	const recent = await find(inOrder, Math.max(first, last - RECENT), last, query);
	if (recent.length === limit || last - RECENT <= first) return recent;
	const byIndex = `WITH found AS MATERIALIZED (SELECT seq FROM activity_words WHERE words @@ ?::tsquery)
		SELECT seq FROM found WHERE seq >= ? AND seq <= ? ORDER BY seq DESC LIMIT ?`;
	return find(byIndex, query, first, last);
}
