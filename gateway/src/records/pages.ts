export type PageQuery = { status?: string; limit?: string; cursor?: string };
export type Page<Row> = { data: Row[]; next_cursor: string | null };

/** How many records one transaction removes, so that neither actions nor a stop wait for long. */
export const REMOVAL_BATCH = 100;

/** `rows` has one more than the limit if there is another page. */
export function pageOf<Row extends { id: string }>(rows: Row[], limit: number): Page<Row> {
	return {
		data: rows.slice(0, limit),
		next_cursor: rows.length > limit ? rows[limit - 1].id : null,
	};
}
