import { userInfo } from 'node:os';
import { openGateway, type Gateway } from '../gateway';
import { safeJson } from './safeJson';

/** Who is at the terminal, for the records. */
export function systemUser(): string {
	return `cli:${userInfo().username}`;
}

export async function withGateway(work: (gateway: Gateway) => Promise<void>): Promise<void> {
	const gateway = await openGateway();
	try {
		await work(gateway);
	} finally {
		await gateway.db.close();
	}
}

export function printJson(value: unknown): void {
	console.log(safeJson(value, 2));
}
