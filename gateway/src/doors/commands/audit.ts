import { InvalidArgumentError, type Command } from 'commander';
import type { KeyObject } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import {
	checkpointFileOf,
	latestCheckpoints,
	readCheckpointFile,
} from '../../flows/audit/checkpoint';
import { exportLines, FORMAT, readExport } from '../../flows/audit/exportFile';
import { parsePublicKey, pemOf, readOwnPublicKey } from '../../flows/audit/key';
import { purgePayloads } from '../../flows/audit/purge';
import { readTrail } from '../../flows/audit/trail';
import { verifyTrail } from '../../flows/audit/verify';
import type { Gateway } from '../../flows/gateway';
import { now } from '../../platform/clock';
import { duration } from '../../platform/config/values';
import { readSettings } from '../../platform/settings';
import { countUnchained } from '../../records/audit/append';
import type { Checkpoint } from '../../records/audit/checkpoints';
import { COMMAND_LINE } from '../../records/audit/entries';
import type { Shell } from './shell';

type VerifyOptions = { file?: string; publicKey?: KeyObject; checkpoint?: Checkpoint };

function parseKeyOption(value: string): KeyObject {
	const pem = value.includes('-----BEGIN') ? value : readFileSync(value, 'utf8');
	return parsePublicKey(pem, '--public-key');
}

function parseAge(text: string): number {
	const { data, error } = duration.safeParse(text);
	if (error) throw new InvalidArgumentError(`It ${error.issues[0].message}.`);
	return data;
}

async function verifyFile(file: string, { publicKey, checkpoint }: VerifyOptions): Promise<void> {
	const { header, trail } = await readExport(file);
	const key = publicKey ?? parsePublicKey(header.public_key, `The first line of ${file}`);
	const report = await verifyTrail(trail, key, header.latest.concat(checkpoint ?? []));
	if (!publicKey) {
		report.unshift(
			'Warning: the public key came from the file itself, so anyone could have made this file. Pass --public-key with the output of "audit key".',
		);
	}
	console.log(report.join('\n'));
}

async function verifyDatabase(
	{ db, settings: { auditKeyFile } }: Gateway,
	{ publicKey, checkpoint }: VerifyOptions,
): Promise<void> {
	const key = publicKey ?? readOwnPublicKey(auditKeyFile);
	const expected = (await latestCheckpoints(db, auditKeyFile)).concat(checkpoint ?? []);
	const report = await verifyTrail(readTrail(db), key, expected);
	const unchained = await countUnchained(db);
	if (unchained > 0)
		report.push(`Stored a moment ago and not chained yet, and so not proved: ${unchained} more.`);
	const kept = checkpointFileOf(auditKeyFile);
	if (!checkpoint && !existsSync(kept))
		report.unshift(`Warning: there is no ${kept}, so an end that was cut off would not show.`);
	console.log(report.join('\n'));
}

async function exportLog({ db, settings: { auditKeyFile } }: Gateway): Promise<void> {
	const public_key = pemOf(readOwnPublicKey(auditKeyFile));
	const latest = await latestCheckpoints(db, auditKeyFile);
	const lines = exportLines({ format: FORMAT, public_key, latest }, readTrail(db));
	await pipeline(lines, process.stdout);
}

async function purge({ db, config }: Gateway, olderThan: number | undefined): Promise<void> {
	const age = olderThan ?? config.audit.purge_payloads_after;
	if (!age) throw new Error('Pass --older-than, or set audit.purge_payloads_after.');
	console.log(`Payloads purged: ${await purgePayloads(db, COMMAND_LINE, now() - age)}.`);
}

export function auditCommands(program: Command, { withGateway }: Shell): void {
	const audit = program.command('audit').description('check and export the audit log');

	audit
		.command('verify')
		.description('check the log, and name the first bad entry')
		.option('--file <file>', 'check an export instead; needs no database')
		.option('--public-key <key>', 'the output of "audit key", or a file with it', parseKeyOption)
		.option('--checkpoint <file>', 'a saved checkpoint that the log must reach', readCheckpointFile)
		.action((options: VerifyOptions) =>
			options.file === undefined
				? withGateway((gateway) => verifyDatabase(gateway, options))
				: verifyFile(options.file, options),
		);

	audit
		.command('export')
		.description('print the log as JSON Lines')
		.action(() => withGateway(exportLog));

	audit
		.command('key')
		.description('print the public key that checks the signatures')
		.action(() => console.log(pemOf(readOwnPublicKey(readSettings().auditKeyFile))));

	audit
		.command('purge')
		.description('remove old payloads; the log still verifies')
		.option('--older-than <time>', 'such as 90d; audit.purge_payloads_after by default', parseAge)
		.action(({ olderThan }: { olderThan?: number }) =>
			withGateway((gateway) => purge(gateway, olderThan)),
		);
}
