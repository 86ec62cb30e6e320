import { randomUUID, sign, verify, type KeyObject } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { z } from 'zod';
import { now } from '../../platform/clock';
import type { Reader } from '../../platform/database/database';
import type { Head } from '../../records/audit/chain';
import { findLatestCheckpoint, type Checkpoint } from '../../records/audit/checkpoints';

export const checkpointSchema = z.strictObject({
	seq: z.int(),
	hash: z.string(),
	at: z.int(),
	signature: z.string(),
});

function statementOf({ seq, hash, at }: Omit<Checkpoint, 'signature'>): Buffer {
	return Buffer.from(JSON.stringify(['hermes-audit-checkpoint', seq, hash, at]));
}

export function signCheckpoint({ seq, hash }: Head, privateKey: KeyObject): Checkpoint {
	const claim = { seq, hash, at: now() };
	return { ...claim, signature: sign(null, statementOf(claim), privateKey).toString('base64') };
}

export function isSignedBy(checkpoint: Checkpoint, publicKey: KeyObject): boolean {
	const signature = Buffer.from(checkpoint.signature, 'base64');
	return verify(null, statementOf(checkpoint), publicKey, signature);
}

/** Holds the latest checkpoint where someone who can only write to the database cannot remove it. */
export function checkpointFileOf(keyFile: string): string {
	return `${keyFile}.checkpoint`;
}

export function readCheckpointFile(file: string): Checkpoint {
	const text = readFileSync(file, 'utf8');
	try {
		return checkpointSchema.parse(JSON.parse(text));
	} catch {
		throw new Error(`${file} does not hold a checkpoint.`);
	}
}

function readKept(keyFile: string): Checkpoint[] {
	const file = checkpointFileOf(keyFile);
	return existsSync(file) ? [readCheckpointFile(file)] : [];
}

export async function keepCheckpoint(keyFile: string, checkpoint: Checkpoint): Promise<void> {
	const file = checkpointFileOf(keyFile);
	if (readKept(keyFile).some(({ seq }) => seq >= checkpoint.seq)) return;
	const draft = `${file}.${randomUUID()}`;
	await writeFile(draft, `${JSON.stringify(checkpoint)}\n`, { mode: 0o600, flush: true });
	await rename(draft, file);
}

/** The latest checkpoint in the file, and that in the database. Read them before the entries, which then reach at least as far. */
export async function latestCheckpoints(reader: Reader, keyFile: string): Promise<Checkpoint[]> {
	return readKept(keyFile).concat((await findLatestCheckpoint(reader)) ?? []);
}
