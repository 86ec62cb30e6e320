import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { root } from '../../scripts/lib/paths';

const cwd = mkdtempSync(join(tmpdir(), 'hermes-release-'));
const ready = {
	version: '1.2.3',
	author: { name: 'Publisher' },
	repository: { url: 'git+https://github.com/OWNER/REPOSITORY.git' },
};

function check(node, gateway) {
	mkdirSync(join(cwd, 'gateway'), { recursive: true });
	writeFileSync(join(cwd, 'package.json'), JSON.stringify({ ...ready, ...node }));
	writeFileSync(join(cwd, 'gateway/package.json'), JSON.stringify({ ...ready, ...gateway }));
	const args = [join(root, '.github/check-release.mjs'), 'v1.2.3', 'OWNER/REPOSITORY'];
	return spawnSync(process.execPath, args, { cwd, encoding: 'utf8' });
}

afterAll(() => rmSync(cwd, { recursive: true }));

test('a release with every value filled in passes', () => {
	expect(check({}, {})).toMatchObject({ status: 0, stderr: '' });
});

test.each([
	[{ version: '1.2.4' }, 'the version is 1.2.4, but the tag is v1.2.3'],
	[{ author: undefined }, 'set author'],
	[{ author: { name: 'Publisher', email: 'maintainers@example.invalid' } }, 'set author'],
	[{ repository: undefined }, 'set repository.url'],
	[{ repository: { url: 'git+https://github.com/owner/repository.git' } }, 'set repository.url'],
])('%j in either package stops it', (change, message) => {
	const refusal = (file) => ({ status: 1, stderr: expect.stringMatching(`^${file}: ${message}`) });
	expect(check(change, {})).toMatchObject(refusal('package.json'));
	expect(check({}, change)).toMatchObject(refusal('gateway/package.json'));
});
