import { randomUUID } from 'node:crypto';
import { startServer } from './server';

const LIVE = ['running', 'stopping'];
const refusal = (status, code, headers) => ({
	status,
	headers,
	body: { error: { message: code, type: 'invalid_request_error', param: null, code } },
});

/**
 * Hermes Agent's run API with its documented quirks. `script(run)` plays the model and gives the
 * final text. `isDown` cuts every connection, and `capacity` is the cap on concurrent runs.
 */
export async function startAgent({ generation = '0.18' } = {}) {
	const isNewer = generation === 'newer';
	const apiKey = `agent-${randomUUID()}`;
	let mcp, connecting;

	let hasTools = true;
	let knownPlugins = [];

	async function request(method, params) {
		const response = await fetch(`${mcp.url}/mcp`, {
			method: 'POST',
			headers: { authorization: `Bearer ${mcp.key}`, 'content-type': 'application/json' },
			body: JSON.stringify({ jsonrpc: '2.0', id: 0, method, params }),
		});
		return (await response.json()).result;
	}

	async function call(name, args) {
		const result = await request('tools/call', { name, arguments: args });
		if (result.isError) throw new Error('Three such errors would disable the whole server.');
		return JSON.parse(result.content[0].text);
	}

	async function play(run) {
		await connecting;
		const ending = await (async () =>
			hasTools ? agent.script(run) : agent.withoutTools(run))().then(
			(output = '') => ({ status: 'completed', output }),
			(error) => ({ status: 'failed', error: error.message }),
		);
		if (run.state.status === 'running') run.state = ending;
	}

	function create(body) {
		if (typeof body?.input !== 'string') return refusal(400, null);
		if (agent.runs.filter(({ state }) => LIVE.includes(state.status)).length >= agent.capacity)
			return refusal(429, 'rate_limit_exceeded', { 'retry-after': '1' });
		const text = `${body.instructions ?? ''}\n${body.input}`;
		const run = {
			id: `run_${randomUUID().replaceAll('-', '')}`,
			body,
			text,
			token: /token for this turn: (\S+)/.exec(text)?.[1],
			call,
			stopped: false,
			state: { status: 'running' },
		};
		const halted = new Promise((resolve) => (run.halt = resolve));
		run.untilStopped = () => halted;
		agent.runs.push(run);
		void play(run);
		const started = { run_id: run.id, status: 'started', ...(isNewer && { replayed: false }) };
		return { status: 202, body: started };
	}

	const present = (run) => ({
		body: { object: 'hermes.run', run_id: run.id, session_id: run.body.session_id, ...run.state },
	});

	function stop(run) {
		run.stopped = true;
		run.halt();
		if (LIVE.includes(run.state.status)) {
			// It holds its slot for a moment longer.
			run.state = { status: 'stopping' };
			setTimeout(() => (run.state = { status: 'cancelled' }), 200).unref();
			return { body: { run_id: run.id, status: 'stopping' } };
		}
		if (!isNewer || run.isLost) return refusal(404, 'run_not_found');
		return run.state.status === 'completed' ? present(run) : refusal(409, 'run_not_active');
	}

	const server = await startServer(({ method, path, headers, body }) => {
		if (agent.isDown) return 'drop';
		if (path === '/v1/toolsets') {
			const data = [
				{ name: 'terminal', enabled: false },
				{ name: 'weather', enabled: !knownPlugins.includes('weather') },
			];
			return { body: { object: 'list', platform: 'api_server', data } };
		}
		const [match, id, isStop] = /^\/v1\/runs(?:\/(\w+)(\/stop)?)?$/.exec(path) ?? [];
		if (!match) return { status: 404, body: '404: Not Found' };
		if (method !== (id && !isStop ? 'GET' : 'POST'))
			return { status: 405, body: '405: Method Not Allowed' };
		if (headers.authorization !== `Bearer ${apiKey}`) return refusal(401, 'invalid_api_key');
		if (agent.isBroken) return { status: 500, body: '500 Internal Server Error' };
		if (!id) return create(body);
		const run = agent.runs.find((known) => known.id === id);
		if (run && isStop) return stop(run);
		return run && !run.isLost ? present(run) : refusal(404, 'run_not_found');
	});

	const agent = {
		url: server.url,
		apiKey,
		config: { base_url: server.url, api_key: apiKey },
		requests: server.requests,
		runs: [],
		capacity: 10,
		isDown: false,
		/** Answers 500 in plain text. */
		isBroken: false,
		script: (run) => run.untilStopped(),
		/** What the model replies while the agent has none of the gateway's tools. */
		withoutTools: () => 'I have no tool for that.',
		/** As after 20 seconds with no link. The gateway sees nothing of it. */
		loseTools: () => void (hasTools = false),
		/** Sent every 180 seconds, for as long as it has the tools. */
		ping: async () => hasTools && request('ping'),
		/** A start: tools are listed once, and a server that is away then has none. */
		connect(url, key) {
			mcp = { url, key };
			return (connecting = request('tools/list', {}).then(
				() => (hasTools = true),
				() => (hasTools = false),
			));
		},
		/** The plugin `weather` is on until a config names it. */
		configure: (config) => void (knownPlugins = config.known_plugin_toolsets?.api_server ?? []),
		/** A restart: 0.18 forgets its runs, and newer versions report them as interrupted. */
		crash() {
			for (const run of agent.runs) {
				run.isLost = !isNewer;
				if (LIVE.includes(run.state.status)) run.state = { status: 'interrupted' };
				run.halt();
			}
		},
		close: server.close,
	};
	return agent;
}
