import { fieldsOf, isObject, textOf } from '../../../../core/json';
import type { AgentSettings } from '../../platform/config/agentTasks';
import { isOk } from '../../platform/http';
import { callAgent } from './callAgent';

export type Toolset = { name: string; isEnabled: boolean };

/** The toolsets that the agent has in its runs, other than the gateway's. Gives nothing if the agent cannot be asked. */
export async function otherToolsets(
	agent: AgentSettings | undefined,
): Promise<Toolset[] | undefined> {
	const answer = agent && (await callAgent(agent, 'GET', '/toolsets'));
	const listed = answer && isOk(answer) && (fieldsOf(answer.body).data ?? answer.body);
	if (!Array.isArray(listed)) return undefined;
	return listed
		.filter(isObject)
		.map(({ name, enabled }) => ({ name: textOf(name), isEnabled: enabled !== false }))
		.filter(({ name }) => !/^(?:mcp[-_])?gateway$/.test(name));
}
