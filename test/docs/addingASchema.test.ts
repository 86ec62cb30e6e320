import { useCopyOfCheckout } from '../support/checkout';
import { readPage } from '../support/pages';

const page = readPage('docs/schemas.md').text.split('## Adding')[1];
const [, file, schema] = /Create `(.+?)`[^]*?```json([^]*?)```/.exec(page);
const [, command] = /Run `(.+?)`/.exec(page);

const { run, write } = useCopyOfCheckout();

test("following the page adds the route's validation, label and sensitivity", () => {
	write(file, schema);
	expect(run(command).status).toBe(0);

	write(
		'try.ts',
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
		write(file, broken);
		const { status, stderr } = run(command);
		expect(status).toBe(1);
		expect(stderr).toContain(`${file} is broken`);
	},
);
