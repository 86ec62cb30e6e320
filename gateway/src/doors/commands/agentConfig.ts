import type { Command } from 'commander';
import { publicUrlOf, readSettings } from '../../platform/settings';

function snippet(url: string): string {
	return `# Merge this into ~/.hermes/config.yaml, then restart the agent.
# In ~/.hermes/.env, set API_SERVER_ENABLED=true, API_SERVER_KEY (the gateway's agent.api_key)
# and HERMES_GATEWAY_KEY (from: hermes-gateway keys create --name hermes-agent --role agent).
mcp_servers:
  gateway:
    url: ${JSON.stringify(`${url}/mcp`)}
    headers: { Authorization: "Bearer \${HERMES_GATEWAY_KEY}" }
# Runs get only the gateway's tools, so every action passes its policy.
platform_toolsets:
  api_server: [gateway]
# Newer versions would hide the tools behind a search tool.
tools:
  tool_search: { enabled: "off" }`;
}

export function agentConfigCommand(program: Command): void {
	program
		.command('agent-config')
		.description("print the snippet for Hermes Agent's config.yaml")
		.action(() => console.log(snippet(publicUrlOf(readSettings()))));
}
