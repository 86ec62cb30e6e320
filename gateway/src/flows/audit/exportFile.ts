import { open } from 'node:fs/promises';
import { z } from 'zod';
import { unicodeEscapes } from '../../../../core/text';
import { checkpointSchema } from './checkpoint';
import type { Trail } from './trail';

export const FORMAT = 'hermes-audit-1';

const headerSchema = z.strictObject({
	format: z.literal(FORMAT),
	public_key: z.string(),
	/** At the top, so that a file that lost its end does not pass for an older export. */
	latest: z.array(checkpointSchema),
});
type Header = z.output<typeof headerSchema>;

const optional = z.string().nullable();
// Strict, because an added field would be read as part of the record, yet no hash covers it.
const entrySchema = z.strictObject({
	seq: z.int(),
	at: z.int(),
	type: z.string(),
	actor: z.string(),
	requester: optional,
	route: optional,
	correlation_id: optional,
	record_id: optional,
	facts: z.string(),
	payload_hash: optional,
	salt: optional,
	payload: optional,
	hash: z.string(),
});
const lineSchema = z.union([
	z.strictObject({ entry: entrySchema }),
	z.strictObject({ checkpoint: checkpointSchema }),
]);

/** ASCII only, so that an agent's text can neither steer a terminal nor pass for a line's end. */
function lineOf(value: object): string {
	return `${JSON.stringify(value).replace(/[\x7f-\uffff]/g, unicodeEscapes)}\n`;
}

export async function* exportLines(header: Header, trail: Trail): AsyncIterable<string> {
	yield lineOf(header);
	for await (const line of trail) yield lineOf(line);
}

function parseLine<Line>(schema: z.ZodType<Line>, text: string, fault: string): Line {
	try {
		// Trimming drops the byte order mark that some editors add.
		return schema.parse(JSON.parse(text.trim()));
	} catch {
		throw new Error(fault);
	}
}

export async function readExport(file: string): Promise<{ header: Header; trail: Trail }> {
	const lines = (await open(file)).readLines()[Symbol.asyncIterator]();
	const { value: top = '' } = await lines.next();
	const header = parseLine(headerSchema, top, `${file} is not a UTF-8 file from "audit export".`);
	async function* trail(): Trail {
		let [number, seq] = [1, 0];
		for await (const text of lines) {
			number++;
			if (!text.trim()) continue;
			const fault = `The audit log fails at entry ${seq + 1}: line ${number} of ${file} is damaged.`;
			const line = parseLine(lineSchema, text, fault);
			if ('entry' in line) seq = line.entry.seq;
			yield line;
		}
	}
	return { header, trail: trail() };
}
