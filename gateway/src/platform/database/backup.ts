import { DatabaseSync } from '@photostructure/sqlite';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { FLUSH_TO_DISK } from './sqlite';

/** Writes one moment of a SQLite database to a new file, without holding up its writers. */
export function backUp(path: string, file: string): void {
	if (existsSync(file)) throw new Error(`${file} already exists. Name a new file.`);
	mkdirSync(dirname(file), { recursive: true });
	// Under another name until it is whole, so that a broken run cannot pass for a backup.
	const draft = `${file}.${randomUUID()}.partial`;
	if (!existsSync(path)) throw new Error(`There is no database at ${path}.`);
	const connection = new DatabaseSync(path, { timeout: 10_000 });
	try {
		writeFileSync(draft, '', { mode: 0o600 });
		connection.exec(FLUSH_TO_DISK);
		connection.prepare('VACUUM INTO ?').run(draft);
		renameSync(draft, file);
	} finally {
		connection.close();
		rmSync(draft, { force: true });
	}
}
