import { userInfo } from 'node:os';
import { InvalidArgumentError } from 'commander';
import type { Configured, Gateway } from '../../flows/gateway';
import { safeJson } from '../../platform/safeJson';
import { isUsableName, NAME_RULE } from '../../policy/caller';

/** What the app gives to each command. */
export type Shell = {
	/** Reads a config, by default HERMES_CONFIG. Throws an error that gives the line of every fault. */
	configure(file?: string): Promise<Configured>;
	/** The config as it is written, without the files that it names. Throws as `configure` does. */
	readConfig(): Configured['config'];
	/** Opens the database for the work, and closes it afterwards. */
	withGateway(work: (gateway: Gateway) => Promise<void>): Promise<void>;
};

/** Who is at the terminal, for the records. */
export function systemUser(): string {
	return `cli:${userInfo().username}`;
}

export function printJson(value: unknown): void {
	console.log(safeJson(value, 2));
}

export function parseName(name: string): string {
	if (isUsableName(name.trim())) return name.trim();
	throw new InvalidArgumentError(NAME_RULE);
}
