import type { KeyObject } from 'node:crypto';
import { entryHash, START, type Head, type Link } from '../../records/audit/chain';
import type { Checkpoint } from '../../records/audit/checkpoints';
import { isSignedBy } from './checkpoint';

export function badEntries(from: number, to: number, cause: string): Error {
	const place = from >= to ? `entry ${to}` : `entries ${from} to ${to}`;
	return new Error(`The audit log fails at ${place}: ${cause}.`);
}

/** Follows the chain one entry at a time, and throws at the first fault. */
export class ChainCheck {
	/** The last checkpoint that the entries matched. */
	signed: Checkpoint | undefined;
	private readonly ahead: Checkpoint[];

	/** The chain must pass through each of `expected`. */
	constructor(
		private readonly publicKey: KeyObject,
		expected: Checkpoint[],
		public head: Head = START,
	) {
		this.ahead = [...expected].sort((one, other) => one.seq - other.seq);
		this.passExpected();
	}

	entry(link: Link): void {
		const seq = this.head.seq + 1;
		if (link.seq !== seq)
			throw badEntries(seq, seq, `it was deleted or moved, and entry ${link.seq} is in its place`);
		if (link.hash !== entryHash(this.head, link))
			throw badEntries(seq, seq, 'it does not match its hash, so it was edited or moved');
		this.head = link;
		this.passExpected();
	}

	checkpoint(checkpoint: Checkpoint): void {
		this.requireSignature(checkpoint);
		if (checkpoint.seq !== this.head.seq || checkpoint.hash !== this.head.hash) {
			const cause = 'the signed checkpoint does not match, so the log was rewritten there';
			throw badEntries((this.signed?.seq ?? 0) + 1, checkpoint.seq, cause);
		}
		this.signed = checkpoint;
	}

	end(): void {
		const last = this.ahead.at(-1);
		if (!last) return;
		this.requireSignature(last);
		const seq = this.head.seq + 1;
		throw badEntries(seq, seq, `the end was cut off, as a checkpoint covers entry ${last.seq}`);
	}

	private passExpected(): void {
		while (this.ahead.length > 0 && this.ahead[0].seq <= this.head.seq)
			this.checkpoint(this.ahead.splice(0, 1)[0]);
	}

	private requireSignature(checkpoint: Checkpoint): void {
		if (isSignedBy(checkpoint, this.publicKey)) return;
		const cause = 'its checkpoint was not signed with this key';
		throw badEntries(checkpoint.seq, checkpoint.seq, cause);
	}
}
