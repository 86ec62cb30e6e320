import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { useCopyOfCheckout } from '../support/checkout';
import { readPage } from '../support/pages';
import { startServer } from '../support/server';

const page = readPage('CONTRIBUTING.md').text;
const copy = useCopyOfCheckout();

const TRY = `
import { GatewayProcess } from './scripts/lib/gateway';
import { outputOf, runInEngine } from './scripts/lib/engine/run';
const gateway = new GatewayProcess(process.cwd() + '/state', { services: { sms: { url: process.argv[2] } } });
async function main() {
	const apiKey = await gateway.createKey('n8n', 'agent');
	await gateway.start();
	const credential = { baseUrl: gateway.url, apiKey };
	const sms = { action: 'send_sms', target_service: 'sms', operation: 'send', data: { to: '+15550100', text: 'Hi' } };
	const run = async (operation, item) =>
		outputOf(await runInEngine({ items: [item], credential, nodes: [{ parameters: { operation } }] }))[0];
	const asked = await run('createApprovalRequest', sms);
	await gateway.cli('approvals', 'approve', asked.result.approval_id);
	const approved = { ...sms, approval_id: asked.result.approval_id, approval_status: 'approved' };
	console.log(JSON.stringify([await run('checkHealth', {}), await run('executeApprovedAction', approved)]));
}
main().finally(() => gateway.stop());`;

test('following the page adds a schema, a service and an operation that work', async () => {
	const created = [...page.matchAll(/[Cc]reate `(\S+)`:\n\n```\w+\n([^]*?)```/g)];
	for (const [, file, code] of created) copy.write(file, code);
	for (const [, name, list, file] of page.matchAll(/Then add `(\w+)` to `(\w+)` in `(\S+)`/g)) {
		const source = readFileSync(join(copy.folder, file), 'utf8');
		const listed = source.replace(new RegExp(`${list}:.*[[{]\\n`), `$&${name},\n`);
		const [, from] = created.find(([, path]) => path.endsWith(`/${name}.ts`));
		copy.write(file, `import { ${name} } from '${join(copy.folder, from)}';\n${listed}`);
	}
	expect(copy.run('npx tsx scripts/build.ts')).toMatchObject({ status: 0 });

	const provider = await startServer(() => ({ body: { id: 'sms-1' } }));
	copy.write('try.ts', TRY);
	const { stdout } = await promisify(execFile)('npx', ['tsx', 'try.ts', provider.url], {
		cwd: copy.folder,
	}).finally(provider.close);
	expect(JSON.parse(stdout)).toMatchObject([
		{ success: true, result: { status: 'ok' } },
		{ status: 'completed', result: { id: 'sms-1' } },
	]);
	expect(provider.requests).toMatchObject([{ body: { to: '+15550100', text: 'Hi' } }]);
}, 180_000);
