import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'yaml';
import { routeOf } from '../../core/action';
import { catalog } from '../../core/catalog';
import { readAction } from '../../core/envelope';
import { GatewayProcess } from '../../scripts/lib/gateway';
import { blocksIn, pages } from '../support/pages';

const folder = mkdtempSync(join(tmpdir(), 'hermes-docs-'));
afterAll(() => rmSync(folder, { recursive: true }));

/** The files of Hermes Agent and Prometheus. */
const OTHER_PROGRAMS = /^(mcp_servers|hooks|scrape_configs):/m;

/** Never started, so the addresses in a sample are not called. */
function gatewayWith({ at, text }) {
	const variables = (text.match(/(?<=\$\{)\w+/g) ?? []).map((name) => [
		name,
		name.endsWith('SECRET') ? `whsec_${'a'.repeat(32)}` : '123456:a-sample-token',
	]);
	return new GatewayProcess(join(folder, at), text, Object.fromEntries(variables));
}

test('each block is a sample that is tested, or is marked as text', () => {
	const known = ['sh', 'yaml', 'json', 'text'];
	const blocks = pages.flatMap((page) => page.blocks);
	expect(blocks.filter(({ language }) => !known.includes(language))).toEqual([]);
	expect(pages.filter(({ prose }) => /```|~~~/.test(prose)).map(({ path }) => path)).toEqual([]);
});

for (const page of pages) {
	const blocks = blocksIn('yaml', [page]);
	for (const [index, block] of blocks.entries()) {
		if (OTHER_PROGRAMS.test(block.text)) {
			test(`${block.at}: is YAML`, () => expect(parse(block.text)).toEqual(expect.any(Object)));
		} else if (block.text.startsWith('- ')) {
			test.concurrent(`${block.at}: the cases pass under the policy above them`, async () => {
				const policy = blocks.slice(0, index).findLast(({ text }) => /^policy:/m.test(text));
				const gateway = gatewayWith({ ...policy, at: block.at });
				writeFileSync(join(gateway.folder, 'cases.yaml'), block.text);
				expect(await gateway.cli('policy', 'test', 'cases.yaml')).toMatch(/(\d+) of \1 passed/);
			});
		} else {
			test.concurrent(`${block.at}: the gateway accepts the config`, async () => {
				expect(await gatewayWith(block).cli('check')).toContain('is valid');
			});
		}
	}
}

test.each(blocksIn('json'))('$at: is JSON, and an action in it is valid', ({ text }) => {
	const samples = [JSON.parse(text)].flat();
	expect(samples).not.toEqual([]);
	// A result names its route too, but has no `data`.
	for (const sample of samples.filter((each) => 'target_service' in each && !('success' in each))) {
		if ('action' in sample) expect(readAction(sample)).not.toBeInstanceOf(Error);
		expect(catalog.get(routeOf(sample))?.validate(sample.data, 'data')).toEqual([]);
	}
});
