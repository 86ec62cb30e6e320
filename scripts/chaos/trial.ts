import type { Size } from './faults';
import type { Findings } from './judge';
import type { Outside } from './outside';

export type Trial = Size & {
	store: string;
	outside: Outside;
	/** Names something to undo when the run ends, however it ends. */
	defer(undo: () => Promise<void>): void;
};

export type Report = { figures: Record<string, number>; findings: Findings };
