import type { KeyObject } from 'node:crypto';
import { isoTime } from '../../platform/clock';
import { payloadHash, type EntryRow } from '../../records/audit/chain';
import type { Checkpoint } from '../../records/audit/checkpoints';
import { PURGED } from '../../records/audit/purges';
import { badEntries, ChainCheck } from './chainCheck';
import type { Trail } from './trail';

/** A payload must match its hash, or be gone by a purge that a later entry records. */
class PayloadCheck {
	purged = 0;
	/** Stretches of missing payloads that no purge explains yet. */
	private gaps: Array<{ from: number; to: number }> = [];
	private isInGap = false;

	entry({ seq, type, facts, salt, payload, payload_hash }: EntryRow): void {
		if (payload !== null) {
			if (payloadHash(salt ?? '', payload) !== payload_hash)
				throw badEntries(seq, seq, 'its payload was edited');
			this.isInGap = false;
		} else if (payload_hash !== null) {
			const from = (this.isInGap && this.gaps.pop()?.from) || seq;
			this.gaps.push({ from, to: seq });
			this.isInGap = true;
			this.purged++;
		}
		if (type === PURGED) this.explain((JSON.parse(facts) as { through: number }).through);
	}

	end(): void {
		const [gap] = this.gaps;
		if (gap) throw badEntries(gap.from, gap.to, 'a payload is gone, and no purge is recorded');
	}

	private explain(through: number): void {
		this.gaps = this.gaps
			.filter(({ to }) => to > through)
			.map(({ from, to }) => ({ from: Math.max(from, through + 1), to }));
		this.isInGap = false;
	}
}

/** Throws at the first fault. Otherwise gives sentences that say how much is proved. */
export async function verifyTrail(
	trail: Trail,
	publicKey: KeyObject,
	expected: Checkpoint[],
): Promise<string[]> {
	const chain = new ChainCheck(publicKey, expected);
	const payloads = new PayloadCheck();
	for await (const line of trail) {
		if ('checkpoint' in line) chain.checkpoint(line.checkpoint);
		else {
			chain.entry(line.entry);
			payloads.entry(line.entry);
		}
	}
	chain.end();
	payloads.end();
	const { head, signed } = chain;
	if (head.seq === 0) return ['The audit log is empty.'];
	if (!signed) throw badEntries(1, head.seq, 'no checkpoint is signed, so nothing is proved');
	const report = [`Entries 1 to ${signed.seq} are intact, as signed at ${isoTime(signed.at)}.`];
	if (head.seq > signed.seq)
		report.push(`Not signed yet, and so not proved: ${head.seq - signed.seq} more.`);
	if (payloads.purged > 0) report.push(`Payloads purged: ${payloads.purged}.`);
	return report;
}
