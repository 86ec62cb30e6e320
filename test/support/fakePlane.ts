import { randomUUID } from 'node:crypto';
import { startServer } from './server';

const WORKSPACE = 'demo-workspace';
const PROVIDERS = ['github', 'linear', 'sentry'];
const now = () => new Date().toISOString();
const refusal = (status, error, more) => ({ status, body: { error, ...more } });
const invalid = (field) => refusal(400, { formErrors: [], fieldErrors: { [field]: ['Required'] } });

function add(list, fields) {
	list.unshift({ id: randomUUID(), workspaceId: WORKSPACE, ...fields });
	return list[0];
}

/** EventForge's control plane. Its lists are newest first. Only `later` checks the token. */
export async function startPlane({ generation = 'later', token } = {}) {
	const [events, actions, forges, audit, workflows, memory] = [[], [], [], [], [], []];
	add(workflows, { name: 'Review pull requests', enabled: true });

	/** A verified event, unless `fields` say otherwise. */
	function addEvent(fields = {}) {
		const event = add(events, {
			provider: 'github',
			topic: 'check_run',
			projectId: 'eventforge-demo-service',
			occurredAt: now(),
			receivedAt: now(),
			signatureStatus: 'verified',
			payload: {},
			redactions: [],
			...fields,
		});
		const { id: subjectId, workspaceId, provider, topic } = event;
		const message = `${provider}:${topic} received`;
		add(audit, { workspaceId, kind: 'event_received', subjectId, message, createdAt: now() });
		return event;
	}
	const addAction = (fields) =>
		add(actions, { title: 'Open a PR', status: 'pending', version: 1, diff: '', ...fields });
	const addForge = (fields) => add(forges, { status: 'validated', ...fields });
	const listOf =
		(list) =>
		({ query: { workspaceId } }) => ({
			body: list.filter((entry) => !workspaceId || entry.workspaceId === workspaceId),
		});

	const routes = {
		'GET /health': () => ({
			body: { ok: true, service: 'eventforge-control-plane', runtime: 'local', runner: 'demo' },
		}),
		'GET /events': listOf(events),
		'GET /actions': listOf(actions),
		'GET /workflows': listOf(workflows),
		'GET /forge': listOf(forges),
		'GET /audit': listOf(audit),
		'GET /memory': ({ query: { q = 'event' } }) => {
			const words = q.toLowerCase().split(/\s+/).filter(Boolean);
			const matches = ({ text }) => words.some((word) => text.toLowerCase().includes(word));
			return { body: memory.filter(matches).slice(0, 8) };
		},
		'POST /events': ({ body }) => {
			const { topic, payload, provider = 'custom', workspaceId = WORKSPACE } = body;
			if (!topic || !payload) return invalid(topic ? 'payload' : 'topic');
			const fields = { topic, payload, provider, workspaceId, signatureStatus: 'unverified' };
			return { status: 202, body: { duplicate: false, event: addEvent(fields), runs: [] } };
		},
		'POST /agent-runs': ({ body: { workflowId, eventId } }) => {
			if (
				!workflows.some(({ id }) => id === workflowId) ||
				!events.some(({ id }) => id === eventId)
			)
				return refusal(404, 'Workflow or event not found');
			return { status: 202, body: { id: randomUUID(), workflowId, eventId, status: 'completed' } };
		},
		'POST /actions/:id/decision': ({ body: { approved, version } }, id) => {
			if (typeof approved !== 'boolean') return invalid('approved');
			const action = actions.find((entry) => entry.id === id);
			if (!action) return refusal(404, 'Action not found');
			if (action.status !== 'pending' || (version ?? action.version) !== action.version)
				return refusal(409, 'Action was already decided or has changed', { action });
			const status = approved ? 'approved' : 'rejected';
			return { body: Object.assign(action, { status, version: action.version + 1 }) };
		},
		'POST /forge': ({ body: { prompt, workspaceId = WORKSPACE } }) => {
			if (!(prompt?.length >= 8)) return invalid('prompt');
			const passed = !/https?:/.test(prompt);
			const validation = { passed, findings: passed ? [] : ['Unlisted URL'] };
			const status = passed ? 'validated' : 'rejected';
			const body = addForge({ prompt, workspaceId, status, validation });
			return { status: passed ? 201 : 422, body };
		},
		'POST /forge/:id/decision': ({ body: { approved } }, id) => {
			const forge = forges.find((entry) => entry.id === id);
			if (!forge) return refusal(404, 'Forge job not found');
			if (forge.status === 'validated') forge.status = approved ? 'approved' : 'rejected';
			return { body: forge };
		},
		'POST /relay/ensure': ({ body: { provider } }) =>
			PROVIDERS.includes(provider)
				? { body: { state: 'ready', provider, publicUrl: 'https://relay.example.com' } }
				: invalid('provider'),
		...(generation === 'later' && {
			'POST /audit': ({ body }) => {
				if (body.kind !== 'hermes_tool') return invalid('kind');
				if (!body.subjectId || body.subjectId.length > 200) return invalid('subjectId');
				if (!body.message || body.message.length > 500) return invalid('message');
				return { status: 201, body: add(audit, { ...body, createdAt: now() }) };
			},
		}),
	};

	const server = await startServer((request) => {
		const { method, path, headers } = request;
		const needsToken = generation === 'later' && token && path !== '/health';
		if (needsToken && headers.authorization !== `Bearer ${token}`)
			return refusal(401, 'Unauthorized');
		const id = /^\/\w+\/([^/]+)\/decision$/.exec(path)?.[1];
		const route = routes[`${method} ${id ? path.replace(`/${id}/`, '/:id/') : path}`];
		const message = `Route ${method}:${path} not found`;
		return route?.(request, id) ?? refusal(404, 'Not Found', { statusCode: 404, message });
	});
	const lists = { events, actions, forges, audit, workflows, memory };
	return Object.assign(server, lists, { addEvent, addAction, addForge });
}
