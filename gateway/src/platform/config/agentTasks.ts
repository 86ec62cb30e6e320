import { z } from 'zod';
import { baseUrl, duration } from './values';

export const agentSchema = z.strictObject({
	base_url: baseUrl.default('http://127.0.0.1:8642'),
	api_key: z.string().trim().min(1, "must be the agent's API_SERVER_KEY"),
	max_turns: z.int('must be a whole number').min(1).max(100).default(10),
	turn_timeout: duration.prefault('10m'),
	stall_after: duration.prefault('15m'),
});

export type AgentSettings = z.output<typeof agentSchema>;
