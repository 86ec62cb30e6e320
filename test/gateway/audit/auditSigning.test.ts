import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { readEntries } from '../../../gateway/src/records/audit/entries';
import { openDatabase } from '../../../gateway/src/platform/database/open';
import { invite } from '../../inbox/support';
import { replicaOf, rowsOf } from '../../support/gateway';
import { ON_POSTGRES } from '../../support/store';
import { until } from '../../support/until';
import {
	append,
	keptFile,
	keptSeq,
	keyFile,
	refunds,
	signedThrough,
	tamper,
	useSignedLog,
	verify,
} from '../support/audit';

const { blank, copy } = useSignedLog();
const signed = (gateway) => rowsOf(gateway, 'audit_checkpoints').map(({ seq }) => seq);

async function entriesOf(gateway) {
	const db = await openDatabase(gateway.env.HERMES_DATABASE_URL);
	return readEntries(db, 0, 5000).finally(() => db.close());
}

test('the first start makes a private key, which stays out of the database', async () => {
	const gateway = blank();
	await append(gateway, refunds(1));
	await gateway.start();
	await gateway.stop();
	expect(statSync(keyFile(gateway)).mode & 0o777).toBe(0o600);
	const secret = readFileSync(keyFile(gateway), 'utf8').split('\n')[1];
	if (!ON_POSTGRES)
		expect(readFileSync(gateway.env.HERMES_DATABASE_URL, 'latin1')).not.toContain(secret);
	expect(await gateway.cli('audit', 'export')).not.toContain(secret);
});

test('a busy log verifies, and a clean stop signs all of it', async () => {
	const gateway = copy();
	await gateway.start();
	let said;
	void verify(gateway).then((text) => (said = text));
	await until(() => append(gateway, refunds(100)).then(() => said));
	expect(said).toMatch(/^0 Entries/);
	await append(gateway, refunds(1200));
	await gateway.stop();
	const { length } = rowsOf(gateway, 'audit_entries');
	expect([keptSeq(gateway), signed(gateway).at(-1)]).toEqual([length, length]);
});

test('replicas that start together share one key', async () => {
	const one = blank();
	const other = replicaOf(one);
	await Promise.all([one.start(), other.start()]);
	await append(one, refunds(10));
	await Promise.all([one.stop(), other.stop()]);
	expect(one.log + other.log).not.toContain('"level":50');
	expect(await verify(other)).toMatch(/^0 Entries 1 to 10 /);
});

test.each([
	['cut', 'DELETE FROM audit_entries WHERE seq > 8', 1],
	['cut and grown again', 'DELETE FROM audit_entries WHERE seq > 8', 9],
	['rewritten', "UPDATE audit_entries SET actor = 'other' WHERE seq = 10", 1],
])('a log that was %s is never signed', async (_, sql, added) => {
	const gateway = copy();
	tamper(gateway, `${sql}; DELETE FROM audit_checkpoints WHERE seq > 8`, { rehash: true });
	await append(gateway, refunds(added, { actor: 'later' }));
	await gateway.start();
	await until(() => gateway.log.includes('The audit log fails'));
	await gateway.stop();
	expect([keptSeq(gateway), signed(gateway)]).toEqual([12, [4, 8]]);
	expect(await verify(gateway)).toMatch(/^1 /);
});

test('after a restore, removing the checkpoint file lets signing go on', async () => {
	const gateway = copy();
	tamper(gateway, 'DELETE FROM audit_entries WHERE seq > 8');
	tamper(gateway, 'DELETE FROM audit_checkpoints WHERE seq > 8');
	rmSync(keptFile(gateway));
	await gateway.start();
	await append(gateway, refunds(1));
	await signedThrough(gateway, 9);
	expect(await verify(gateway)).toMatch(/^0 Entries 1 to 9 /);
});

test('a signed log gets no second key', async () => {
	const gateway = copy();
	rmSync(keyFile(gateway));
	await gateway.start();
	await until(() => gateway.log.includes('There is no audit key'));
	expect(existsSync(keyFile(gateway))).toBe(false);
});

test('keys and approvers are recorded, without their secrets', async () => {
	const gateway = blank();
	const key = await gateway.createKey('bot', 'agent');
	await gateway.cli('keys', 'revoke', 'bot');
	const invitation = (await invite(gateway, 'Lead')).split('/').pop();
	await gateway.cli('approvers', 'remove', 'Lead');
	const entries = await entriesOf(gateway);
	expect(entries).toMatchObject([
		{ type: 'key.created', actor: 'cli', requester: 'bot', facts: { role: 'agent' } },
		{ type: 'key.revoked', record_id: entries[0].record_id },
		{ type: 'approver.invited', requester: 'Lead' },
		{ type: 'approver.removed', requester: 'Lead' },
	]);
	for (const secret of [key, invitation]) expect(JSON.stringify(entries)).not.toContain(secret);
});

describe('purging', () => {
	test('removes only old payloads and their salts, and the log still verifies', async () => {
		const gateway = copy();
		const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 3_600_000);
		await append(gateway, refunds(2)).finally(() => clock.mockRestore());
		await expect(gateway.cli('audit', 'purge')).rejects.toThrow('Pass --older-than');
		await expect(gateway.cli('audit', 'purge', '--older-than', '90')).rejects.toThrow('a unit');
		expect(await gateway.cli('audit', 'purge', '--older-than', '1d')).toContain(': 0.');
		expect(await gateway.cli('audit', 'purge', '--older-than', '1ms')).toContain(': 12.');
		expect((await entriesOf(gateway)).slice(11)).toMatchObject([
			{ payload: undefined, facts: { effect: 'allow' } },
			{ payload: { amount: 40 } },
			{ payload: { amount: 40 } },
			{ type: 'audit.purged', facts: { through: 12, count: 12 } },
		]);
		expect(rowsOf(gateway, 'audit_entries').filter(({ salt }) => salt)).toHaveLength(2);
		expect(await verify(gateway)).toMatch(/^0 [^]*Payloads purged: 12/);
		tamper(gateway, 'UPDATE audit_entries SET payload = NULL WHERE seq = 13');
		expect(await verify(gateway)).toMatch(/^1 .*entry 13: a payload is gone/);
	});

	test('runs by itself when configured', async () => {
		const gateway = copy({ audit: { purge_payloads_after: '100ms' } });
		await append(gateway, refunds(1500));
		await gateway.start();
		await until(() => rowsOf(gateway, 'audit_entries').every(({ payload }) => !payload));
		expect(await verify(gateway)).toMatch(/^0 [^]*Payloads purged: 1512/);
	});
});
