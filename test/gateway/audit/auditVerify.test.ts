import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rowsOf } from '../../support/gateway';
import { until } from '../../support/until';
import { append, keptFile, keyFile, refunds, tamper, useSignedLog, verify } from '../support/audit';

const { blank, copy } = useSignedLog();
const INTACT = /^0 Entries 1 to 12 are intact, as signed at \S+\n$/;
const edit = (change, seq = 6) => `UPDATE audit_entries SET ${change} WHERE seq = ${seq};`;
const CUT = 'DELETE FROM audit_entries WHERE seq > 8;';
const DROP = 'DELETE FROM audit_checkpoints WHERE seq > 8;';

describe('the database', () => {
	test('verifies when untouched, and says what is not signed yet', async () => {
		const gateway = copy();
		expect(await verify(gateway)).toMatch(INTACT);
		await append(gateway, refunds(250));
		expect(await verify(gateway)).toMatch(/^0 Entries 1 to 12 [^]*not proved: 250 more/);
	});

	test.each([
		['an edited actor', edit("actor = 'other'"), 'entry 6: it does not match'],
		['edited facts', edit("facts = '{}'"), 'entry 6: it does not match'],
		['an edited payload', edit(`payload = '{"amount":4}'`), 'entry 6: its payload was edited'],
		['a removed payload', edit('payload = NULL, salt = NULL'), 'entry 6: a payload is gone'],
		['a deleted entry', 'DELETE FROM audit_entries WHERE seq = 6', 'entry 6: it was deleted'],
		['an entry before the first', edit('seq = 0'), 'entry 1: it was deleted or moved'],
		[
			'two entries swapped',
			edit('seq = 99', 6) + edit('seq = 6', 7) + edit('seq = 7', 99),
			'entry 6: it does not match',
		],
		['a cut end', CUT, 'entry 9: the end was cut off'],
		['a cut end without its checkpoints', CUT + DROP, 'entry 9: the end was cut off'],
		['a forged checkpoint', 'UPDATE audit_checkpoints SET at = 1', 'entry 4: its checkpoint'],
	])('shows %s', async (_, sql, fault) => {
		const gateway = copy();
		tamper(gateway, sql);
		expect(await verify(gateway)).toContain(`1 The audit log fails at ${fault}`);
	});

	test('shows an edit under recomputed hashes, even with the checkpoints deleted', async () => {
		const gateway = copy();
		tamper(gateway, edit("actor = 'other'"), { rehash: true });
		expect(await verify(gateway)).toMatch(/^1 .*entries 5 to 8: .*rewritten/);
		tamper(gateway, 'DELETE FROM audit_checkpoints');
		expect(await verify(gateway)).toMatch(/^1 .*entries 1 to 12: .*rewritten/);
		rmSync(keptFile(gateway));
		expect(await verify(gateway)).toMatch(/^1 .*nothing is proved/);
	});

	test('warns without the checkpoint file, and fails without a key', async () => {
		const gateway = copy();
		rmSync(keptFile(gateway));
		expect(await verify(gateway)).toMatch(/^0 Warning: there is no .*checkpoint/);
		rmSync(keyFile(gateway));
		expect(await verify(gateway)).toMatch(/^1 There is no audit key/);
	});
});

describe('an export', () => {
	let source, lines, key;
	const check = (content, ...flags) => {
		const auditor = blank();
		writeFileSync(join(auditor.folder, 'log.jsonl'), content.join('\n'));
		writeFileSync(join(auditor.folder, 'key.pem'), key);
		return verify(auditor, '--file', 'log.jsonl', ...flags).finally(() =>
			expect(readdirSync(auditor.folder).sort()).toEqual(['hermes.yaml', 'key.pem', 'log.jsonl']),
		);
	};
	const KEY = ['--public-key', 'key.pem'];
	beforeAll(async () => {
		source = copy();
		lines = (await source.cli('audit', 'export')).trimEnd().split('\n');
		key = await source.cli('audit', 'key');
	});

	test('verifies with no database, and warns when it supplies its own key', async () => {
		expect(key).toMatch(/^-----BEGIN PUBLIC KEY-----/);
		expect(await check(lines, ...KEY)).toMatch(INTACT);
		expect(await check([`\ufeff${lines.join('\r\n')}`, ''], `--public-key=${key}`)).toMatch(INTACT);
		expect(await check(lines)).toMatch(/^0 Warning: the public key came from the file itself/);
	});

	const change = (from, to) => () => lines.with(2, lines[2].replace(from, to));
	test.each([
		['an edited payload', change(':40}', ':4}'), 'entry 2: its payload'],
		['an added field', change('"seq"', '"approved":1,"seq"'), 'entry 2: line 3'],
		['a deleted line', () => lines.toSpliced(2, 1), 'entry 2: it was deleted'],
		['swapped lines', () => lines.toSpliced(2, 2, lines[3], lines[2]), 'entry 2: it was deleted'],
		['a cut end', () => lines.slice(0, 11), 'entry 9: the end was cut off'],
	])('shows %s', async (_, content, fault) => {
		expect(await check(content(), ...KEY)).toContain(`1 The audit log fails at ${fault}`);
	});

	test('made to look older, fails against a saved checkpoint', async () => {
		const older = [JSON.stringify({ ...JSON.parse(lines[0]), latest: [] }), ...lines.slice(1, 11)];
		expect(await check(older, ...KEY)).toMatch(/^0 Entries 1 to 8 /);
		expect(await check(older, ...KEY, '--checkpoint', keptFile(source))).toMatch(/^1 .*entry 9/);
	});

	test('from another key is refused, and odd text survives as ASCII', async () => {
		const other = blank();
		const odd = 'a\0\ud800\u2028\u009b"\\é';
		await append(other, refunds(1, { correlation_id: odd, payload: odd, facts: { odd } }));
		await other.start();
		await until(() => existsSync(keptFile(other)));
		const text = await other.cli('audit', 'export');
		expect(text).toMatch(/^[ -~\n]+$/);
		expect(rowsOf(other, 'audit_entries')[0].correlation_id).not.toContain('\0');
		expect(await check([text])).toMatch(/^0 [^]*Entries 1 to 1 are intact/);
		expect(await check([text], ...KEY)).toMatch(/^1 .*not signed with this key/);
	});

	test('must be an export', async () => {
		expect(await check([])).toMatch(/^1 log.jsonl is not a UTF-8 file from "audit export"/);
	});
});
