import {
	createPrivateKey,
	createPublicKey,
	generateKeyPairSync,
	randomUUID,
	type KeyObject,
} from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

function parseKey(pem: string, source: string, parse: (pem: string) => KeyObject): KeyObject {
	try {
		const key = parse(pem);
		if (key.asymmetricKeyType === 'ed25519') return key;
	} catch {
		// OpenSSL's own message names neither the file nor the remedy.
	}
	throw new Error(`${source} must hold an Ed25519 key in PEM form.`);
}

export function createKeyFile(file: string): void {
	if (existsSync(file)) return;
	const { privateKey } = generateKeyPairSync('ed25519');
	const draft = `${file}.${randomUUID()}`;
	mkdirSync(dirname(file), { recursive: true });
	const pem = privateKey.export({ type: 'pkcs8', format: 'pem' });
	writeFileSync(draft, pem, { mode: 0o600, flush: true });
	try {
		// A link never replaces a file, so replicas that start together end up with one key.
		linkSync(draft, file);
	} catch (error) {
		if (!existsSync(file)) throw error;
	} finally {
		rmSync(draft);
	}
}

export function readPrivateKey(file: string): KeyObject {
	if (existsSync(file)) return parseKey(readFileSync(file, 'utf8'), file, createPrivateKey);
	throw new Error(
		`There is no audit key at ${file}. The first "serve" makes one. If it is elsewhere, set HERMES_AUDIT_KEY_FILE.`,
	);
}

export function readOwnPublicKey(file: string): KeyObject {
	return createPublicKey(readPrivateKey(file));
}

export function parsePublicKey(pem: string, source: string): KeyObject {
	return parseKey(pem, source, createPublicKey);
}

export function pemOf(publicKey: KeyObject): string {
	return publicKey.export({ type: 'spki', format: 'pem' }).toString().trim();
}
