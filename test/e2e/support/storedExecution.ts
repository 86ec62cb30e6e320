import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { parse, stringify } from 'flatted';
import { FIXTURES } from '../../support/savedWorkflows';
import { n8n, n8nLogFile } from './n8n';

/** Rewrites what the shared n8n has stored for an execution, once that sleeps. */
export async function rewriteSleeper(id, rewrite) {
	expect((await n8n.settledExecution(id)).status).toBe('waiting');
	const db = new DatabaseSync(join(dirname(n8nLogFile), '.n8n/database.sqlite'), { timeout: 5000 });
	try {
		const row = db.prepare('SELECT * FROM execution_data WHERE executionId = ?').get(id);
		const { data, workflow } = rewrite({
			data: parse(row.data),
			workflow: JSON.parse(row.workflowData),
		});
		const update = 'UPDATE execution_data SET data = ?, workflowData = ? WHERE executionId = ?';
		db.prepare(update).run(stringify(data), JSON.stringify(workflow), id);
	} finally {
		db.close();
	}
}

/**
 * Replaces a sleeping execution's data by what release 0.1.0 stored for the same workflow. Only
 * the ids that tie it to this n8n and gateway are kept. HERMES_PIN=1 records a missing one.
 */
export function asReleaseStoredIt(name, id, approvalId) {
	const file = join(FIXTURES, 'asleep', `${name}.n8n-${process.env.N8N_VERSION[0]}.json`);
	return rewriteSleeper(id, ({ data, workflow }) => {
		const credentials = workflow.nodes.flatMap((node) => Object.entries(node.credentials ?? {}));
		const ids = [
			['<approval>', approvalId],
			['<resume token>', data.resumeToken],
			...credentials.map(([type, credential]) => [`<${type}>`, credential.id]),
		].filter(([, value]) => value);
		// n8n encrypts this with a key of the instance's own.
		const { runtimeData } = data.executionData;
		delete data.executionData.runtimeData;
		if (process.env.HERMES_PIN && !existsSync(file)) {
			const hide = (text, [mark, value]) => text.replaceAll(value, mark);
			writeFileSync(file, `${ids.reduce(hide, JSON.stringify(data, null, '\t'))}\n`);
		}
		const fillIn = (text, [mark, value]) => text.replaceAll(mark, value);
		const released = JSON.parse(ids.reduce(fillIn, readFileSync(file, 'utf8')));
		released.executionData.runtimeData = runtimeData;
		return { data: released, workflow };
	});
}
