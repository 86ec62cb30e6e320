import { createPublicKey, type KeyObject } from 'node:crypto';
import { setImmediate as letOthersRun } from 'node:timers/promises';
import type { Reader } from '../../platform/database/database';
import { chainSome, ownRun, readHead } from '../../records/audit/append';
import { START, type Head } from '../../records/audit/chain';
import { storeCheckpoint, type Checkpoint } from '../../records/audit/checkpoints';
import { readLinks } from '../../records/audit/entries';
import type { Gateway } from '../gateway';
import { ChainCheck } from './chainCheck';
import { keepCheckpoint, latestCheckpoints, signCheckpoint } from './checkpoint';
import { createKeyFile, readPrivateKey } from './key';

const PAGE = 500;

let privateKey: KeyObject | undefined;
/** Kept in memory too, so that a rewritten log is not signed even if both stored checkpoints vanish. */
let lastSigned: Checkpoint | undefined;

/** Signs the newest entry, but only if the chain leads there from every checkpoint we know of. */
async function signHead(reader: Reader, keyFile: string): Promise<Checkpoint | undefined> {
	const newest = await readHead(reader);
	if (lastSigned?.hash === newest.hash) return undefined;
	const sign = (head: Head, key: KeyObject): Checkpoint => {
		if (ownRun.to === head.hash) ownRun.from = head.hash;
		return (lastSigned = signCheckpoint(head, key));
	};
	// We have chained every entry since then ourselves, so reading them back would prove nothing.
	if (privateKey && ownRun.from === lastSigned?.hash && ownRun.to === newest.hash)
		return sign(newest, privateKey);
	const known = (await latestCheckpoints(reader, keyFile)).concat(lastSigned ?? []);
	// A second key for a signed log would make both useless.
	if (known.length === 0) createKeyFile(keyFile);
	privateKey ??= readPrivateKey(keyFile);
	const [oldest = START] = known.sort((one, other) => one.seq - other.seq);
	const head = await readHead(reader);
	// Started from the head if that is no further, so that a cut or rewritten end is noticed.
	const from = head.seq <= oldest.seq ? head : oldest;
	const check = new ChainCheck(createPublicKey(privateKey), known, from);
	while (check.head.seq < head.seq) {
		const links = await readLinks(reader, check.head.seq, head.seq, PAGE);
		for (const link of links) check.entry(link);
		if (links.length < PAGE) break;
		await letOthersRun();
	}
	check.end();
	if (check.head.seq === 0) return undefined;
	return sign(check.head, privateKey);
}

export async function writeCheckpoint({ db, settings }: Gateway): Promise<void> {
	const checkpoint = await signHead(db, settings.auditKeyFile);
	if (checkpoint) {
		// Each copy is worth having when the other cannot be written.
		await Promise.all([
			db.transaction((tx) => storeCheckpoint(tx, checkpoint)),
			keepCheckpoint(settings.auditKeyFile, checkpoint),
		]);
	}
}

/** At a stop. It is one transaction that starts at once, because the database waits for that before it closes. */
export async function writeLastCheckpoint({ db, settings, log }: Gateway): Promise<void> {
	try {
		const checkpoint = await db.transaction(async (tx) => {
			await chainSome(tx);
			const signed = (await signHead(tx, settings.auditKeyFile)) ?? lastSigned;
			if (signed) await storeCheckpoint(tx, signed);
			return signed;
		});
		if (checkpoint) await keepCheckpoint(settings.auditKeyFile, checkpoint);
	} catch (err) {
		log.error({ err }, 'The last audit checkpoint was not written');
	}
}
