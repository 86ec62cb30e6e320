import { dirname, resolve } from 'node:path';
import type { Command } from 'commander';
import { otherToolsets, type Toolset } from '../../flows/agentTasks/toolsets';
import { publicUrlOf, readSettings } from '../../platform/settings';
import { AGENT } from '../../records/agentTasks/transitions';
import { planeOf, type Plane } from '../../services/eventforge/settings';
import type { Shell } from './shell';

function confinement(url: string, toolsets: Toolset[] | undefined): string {
	const unasked = `# The agent could not be asked for its toolsets. Put each plugin's toolset into this list,
# or run this command again while the agent is up and the gateway's config has its agent section.
`;
	return `# Merge this into ~/.hermes/config.yaml. Start the gateway first, then restart the agent.
# In ~/.hermes/.env, set API_SERVER_ENABLED=true, API_SERVER_KEY (the gateway's agent.api_key)
# and HERMES_GATEWAY_KEY (from: hermes-gateway keys create --name ${AGENT} --role agent).
mcp_servers:
  gateway:
    url: ${JSON.stringify(`${url}/mcp`)}
    headers: { Authorization: "Bearer \${HERMES_GATEWAY_KEY}" }
# Runs get only the gateway's tools, so every action passes its policy. They get no skills either.
platform_toolsets:
  api_server: [gateway]
# A plugin's tools are on until its toolset is named here. "hermes-gateway check" warns of a new one.
${toolsets ? '' : unasked}known_plugin_toolsets:
  api_server: ${JSON.stringify(toolsets?.map(({ name }) => name) ?? [])}
# Otherwise MEMORY.md and USER.md enter every turn. This also holds for the agent's other chats.
memory: { memory_enabled: false, user_profile_enabled: false }
auxiliary:
  title_generation: { enabled: false }
# Newer versions would hide the tools behind a search tool.
tools:
  tool_search: { enabled: "off" }`;
}

/** The agent splits a command as a shell would, but looks nothing up on a PATH that we know. */
function hooks({ base_url, workspace_id }: Plane, folder: string): string {
	const words = [
		process.execPath,
		resolve(process.argv[1]),
		...['hook', '--eventforge', base_url, '--seen', resolve(folder, 'hook-seen.sqlite')],
		...(workspace_id ? ['--workspace', workspace_id] : []),
	];
	const quoted = words.map((word) =>
		/^[\w/.:@-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`,
	);
	const command = JSON.stringify(quoted.join(' '));
	return `
# Gives EventForge's events to the agent's ordinary chats. Tasks get them without it.
# The paths must be absolute, and are those of this machine.
hooks:
  pre_llm_call: [{ command: ${command} }]
  on_session_start: [{ command: ${command} }]
# With no terminal to ask at, the agent skips every hook unless this is set.
hooks_auto_accept: true`;
}

async function print({ configure }: Shell): Promise<void> {
	const settings = readSettings();
	// It is often run before the config is complete.
	const config = (await configure().catch(() => undefined))?.config;
	const plane = config && planeOf(config);
	const own = confinement(publicUrlOf(settings), await otherToolsets(config?.agent));
	console.log(own + (plane ? hooks(plane, dirname(settings.configFile ?? '')) : ''));
}

export function agentConfigCommand(program: Command, shell: Shell): void {
	program
		.command('agent-config')
		.description("print the snippet for Hermes Agent's config.yaml")
		.action(() => print(shell));
}
