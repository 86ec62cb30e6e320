import { rmSync } from 'node:fs';
import { dirname } from 'node:path';

export default function removeQuickCli() {
	rmSync(dirname(process.env.HERMES_TEST_CLI), { recursive: true });
}
