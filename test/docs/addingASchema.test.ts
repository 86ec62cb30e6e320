import { spawnSync } from 'node:child_process';
import {
	cpSync,
	mkdirSync,
	mkdtempSync,
	readFileSync,
	rmSync,
	symlinkSync,
	writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { root } from '../../scripts/lib/paths';

const page = readFileSync(join(root, 'docs/schemas.md'), 'utf8').split('## Adding')[1];
const [, file, schema] = /Create `(.+?)`[^]*?```json([^]*?)```/.exec(page);
const [, command] = /Run `(.+?)`/.exec(page);

const copy = mkdtempSync(join(tmpdir(), 'hermes-copy-'));
const run = (line) => spawnSync(line, { cwd: copy, shell: true, encoding: 'utf8' });
beforeAll(() => {
	const filter = (path) => !/(^|\/)(\.|node_modules|dist|test)/.test(relative(root, path));
	cpSync(root, copy, { recursive: true, preserveTimestamps: true, filter });
	symlinkSync(join(root, 'node_modules'), join(copy, 'node_modules'));
	// Without a lock file the copy cannot start an install into the shared folder.
	rmSync(join(copy, 'package-lock.json'));
	mkdirSync(dirname(join(copy, file)));
});
afterAll(() => rmSync(copy, { recursive: true }));

test("following the page adds the route's validation, label and star", () => {
	writeFileSync(join(copy, file), schema);
	expect(run(command).status).toBe(0);

	writeFileSync(
		join(copy, 'try.ts'),
		`import { outputOf, runInEngine } from './scripts/lib/engine/run';
		const route = { action: 'anything', target_service: 'billing', operation: 'refund' };
		const items = [40, 60, 600, 1].map((amount) => ({ ...route, data: { order_id: 'A', amount } }));
		const advancedOptions = { localOnly: true, blockedActions: '={{ $itemIndex === 3 ? "refund_order" : "" }}' };
		runInEngine({ items, nodes: [{ parameters: { operation: 'validateAction', advancedOptions } }] })
			.then((result) => console.log(outputOf(result).map((r) => r.error?.code ?? r.status).join()));`,
	);
	expect(run('npx tsx try.ts').stdout).toContain(
		'valid,APPROVAL_REQUIRED,VALIDATION_ERROR,BLOCKED_ACTION',
	);
}, 120_000);

test.each([schema.replace('"maximum"', '"maximun"'), schema.slice(0, 40)])(
	'a broken file fails the build and is named (%#)',
	(broken) => {
		writeFileSync(join(copy, file), broken);
		const { status, stderr } = run(command);
		expect(status).toBe(1);
		expect(stderr).toContain(`${file} is broken`);
	},
);
