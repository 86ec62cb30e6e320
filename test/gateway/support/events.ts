import Sqlite from 'better-sqlite3';

/** A table of a running gateway, for what no route shows. */
export function rowsOf(gateway, table) {
	const database = new Sqlite(gateway.env.HERMES_DATABASE_URL, { readonly: true });
	try {
		return database.prepare(`SELECT * FROM ${table}`).all();
	} finally {
		database.close();
	}
}
