import { now } from '../platform/clock';
import type { Reader, Transaction } from '../platform/database/database';

/** A key that has used MCP while an agent was set up. */
type McpCallerRow = {
	name: string;
	heard_at: number;
	/** It has shown a turn's token, so it is the agent's. */
	is_agent: 0 | 1;
};

export function listMcpCallers(reader: Reader): Promise<McpCallerRow[]> {
	return reader.all<McpCallerRow>('SELECT * FROM mcp_callers');
}

export async function noteMcpCaller(
	tx: Transaction,
	name: string,
	isAgent: boolean,
): Promise<void> {
	const text = `INSERT INTO mcp_callers (name, heard_at, is_agent) VALUES (?, ?, ?)
		ON CONFLICT (name) DO UPDATE SET heard_at = excluded.heard_at,
			is_agent = CASE WHEN excluded.is_agent = 1 THEN 1 ELSE mcp_callers.is_agent END`;
	await tx.run(text, name, now(), Number(isAgent));
}
