import { foldName } from '../../../../core/action';
import { isObject, sha256, type Json } from '../../../../core/json';
import type { Database, SqlValue, Transaction } from '../../platform/database/database';
import { endingsOf, linesIn, wordsOf, type Search } from '../../platform/searchText';
import { peopleOf, type ActivityRow } from './row';

// The text index. It is given finished words, so that both stores find the same.

/** PostgreSQL takes a megabyte for one row. */
const MOST_WORDS = 3500;
const MOST_FACT_WORDS = 1500;

// No word of a text has an underscore, so nothing that is typed can pass for one of these.
const asFact = (word: string): string => `__${word}`;
/** It is found by its start, and never as a whole word. */
const asEnding = (word: string): string => `${word}_`;

/** A filter is a word too, of a form that no text can give, so that one index answers any mix of them. */
export function filterWord(
	kind: 'route' | 'requester' | 'status' | 'person' | 'environment' | 'id',
	value: string,
): string {
	return `_${sha256(`${kind} ${kind === 'requester' ? value : foldName(value)}`).slice(0, 12)}`;
}

/** The facts are kept apart, since an agent could search for what it may not see. */
export function linesOf(
	row: ActivityRow,
	payloads: Array<Json | undefined>,
): { written: string[]; facts: string[] } {
	const actions = payloads.filter(isObject);
	const values = actions.map(({ data, context, idempotency_key }) => [
		context,
		idempotency_key,
		data,
	]);
	return {
		written: linesIn([row.correlation_id, row.route, values]),
		facts: linesIn(actions.map(({ facts }) => facts)),
	};
}

export function wordsFor(row: ActivityRow, payloads: Array<Json | undefined>): string {
	const lines = linesOf(row, payloads);
	const [written, facts] = [lines.written, lines.facts].map((own) => [
		...new Set(wordsOf(own.join(' '))),
	]);
	const withEndings = (words: string[], most: number): string[] =>
		[...words, ...words.slice(0, most).flatMap(endingsOf).map(asEnding)].slice(0, most);
	const filters = [
		filterWord('route', row.route),
		filterWord('requester', row.requester),
		filterWord('status', row.status),
		filterWord('environment', row.environment),
		...peopleOf(row).map((name) => filterWord('person', name)),
		...[row.approval_id, row.execution_id, row.batch_id].flatMap((id) =>
			id ? filterWord('id', id) : [],
		),
	];
	const words = [
		...filters,
		...withEndings(written, MOST_WORDS),
		...withEndings(facts, MOST_FACT_WORDS).map(asFact),
	];
	return [...new Set(words)].join(' ');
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

/** A row must have one of these words, or unless `isWhole` a word that starts so. */
type Sought = { words: string[]; isWhole: boolean };

export function soughtBy(filters: string[], search?: Search, withFacts = false): Sought[] {
	const ids = search?.ids.map((id) => filterWord('id', id)) ?? [];
	return [
		...[...filters, ...ids].map((word) => ({ words: [word], isWhole: true })),
		...(search?.terms ?? []).map(({ word, isWhole }) => ({
			words: withFacts ? [word, asFact(word)] : [word],
			isWhole,
		})),
	];
}

const MOST_COMPLETIONS = 32;

/** SQLite reads every row for the start of a word, and only those that it needs for whole words. */
async function completed(db: Database, sought: Sought): Promise<Sought> {
	if (sought.isWhole) return sought;
	const text = 'SELECT term FROM activity_words_listed WHERE term >= ? LIMIT 1';
	const words = new Set(sought.words);
	for (const start of sought.words)
		for (let from = start; ; ) {
			const [next] = await db.all<{ term: string }>(text, from);
			if (!next?.term.startsWith(start)) break;
			if (words.add(next.term).size > MOST_COMPLETIONS) return sought;
			from = `${next.term} `;
		}
	return { words: [...words], isWhole: true };
}

/** The newest rows in the range that have all that is sought. */
export async function findByWords(
	db: Database,
	sought: Sought[],
	[first, last]: [number, number],
	limit: number,
): Promise<number[]> {
	const find = async (text: string, ...values: SqlValue[]): Promise<number[]> =>
		(await db.all<{ seq: number }>(text, ...values, limit)).map(({ seq }) => seq);
	const terms =
		db.dialect === 'sqlite' ? await Promise.all(sought.map((one) => completed(db, one))) : sought;
	const queryIn = (quote: string, start: string, or: string, and: string): string =>
		terms
			.map(({ words, isWhole }) =>
				words.map((word) => quote + word + quote + (isWhole ? '' : start)),
			)
			.map((choices) => `(${choices.join(or)})`)
			.join(and);
	if (db.dialect === 'sqlite') {
		const text = `SELECT rowid AS seq FROM activity_words WHERE activity_words MATCH ?
			AND rowid >= CAST(? AS INTEGER) AND rowid <= CAST(? AS INTEGER) ORDER BY rowid DESC LIMIT ?`;
		return find(text, queryIn('"', '*', ' OR ', ' AND '), first, last);
	}
	// A common word is found soonest in order, and a rare one by the index. The planner cannot tell which it is.
	const query = queryIn("'", ':*', ' | ', ' & ');
	const inOrder = `SELECT seq FROM (SELECT * FROM activity_words WHERE seq >= ? AND seq <= ? ORDER BY seq DESC OFFSET 0) recent
		WHERE words @@ ?::tsquery LIMIT ?`;
	const recent = await find(inOrder, Math.max(first, last - RECENT), last, query);
	if (recent.length === limit || last - RECENT <= first) return recent;
	const byIndex = `WITH found AS MATERIALIZED (SELECT seq FROM activity_words WHERE words @@ ?::tsquery)
		SELECT seq FROM found WHERE seq >= ? AND seq <= ? ORDER BY seq DESC LIMIT ?`;
	return find(byIndex, query, first, last);
}
