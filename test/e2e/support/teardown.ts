import { copyFileSync } from 'node:fs';
import { resultPath } from './results';

export default async function stopSharedN8n() {
	copyFileSync(globalThis.sharedN8n.logFile, resultPath('n8n.log'));
	await globalThis.sharedN8n.close();
}
