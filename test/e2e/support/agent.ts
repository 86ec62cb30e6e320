import { completion } from '../../../scripts/lib/completion';
import { startServer } from '../../support/server';
import { n8n } from './n8n';
import { hermes } from './workflow';

const toolMessages = ({ body }) => body.messages.filter(({ role }) => role === 'tool');

/**
 * An OpenAI-compatible model that plays the same turns in each conversation: `{ tool, args }`
 * calls a tool, a list of those calls them at once, and a string is the final answer.
 */
export async function startModel(turns) {
	const server = await startServer((request) => {
		const number = toolMessages(request).length;
		return { body: completion(turns[number] ?? turns.at(-1), number) };
	});
	/** What the tools told the model in the latest conversation, as text. */
	const toolReplies = () => toolMessages(server.requests.at(-1)).map(({ content }) => content);
	return Object.assign(server, { toolReplies });
}

/** A Hermes tool whose one argument, `action`, is the action as JSON text. */
export function hermesTool(credentials, parameters = {}, more = {}) {
	const manualJson = "={{ $fromAI('action', 'The action, as JSON', 'string') }}";
	return hermes(
		credentials,
		{ inputSource: 'manualJson', manualJson, ...parameters },
		{ type: 'n8n-nodes-hermes.hermesTool', ...more },
	);
}

/** The nodes of an AI Agent named `Agent`, with its model and tools. */
export async function agentNodes(typeVersion, model, tools, client = n8n) {
	const connection = { apiKey: 'unused', url: `${model.url}/v1` };
	return [
		{
			name: 'Agent',
			type: '@n8n/n8n-nodes-langchain.agent',
			typeVersion,
			parameters: { promptType: 'define', text: 'Do the work.', options: {} },
		},
		{
			name: 'Model',
			type: '@n8n/n8n-nodes-langchain.lmChatOpenAi',
			typeVersion: 1.2,
			parameters: { model: { __rl: true, mode: 'id', value: 'scripted' }, options: {} },
			credentials: { openAiApi: await client.createCredential('Model', 'openAiApi', connection) },
			into: ['Agent', 'ai_languageModel'],
		},
		...tools.map((tool) => ({ into: ['Agent', 'ai_tool'], ...tool })),
	];
}
