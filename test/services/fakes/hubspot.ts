export const TOKEN = 'pat-hubspot-3e8a51';
const PATH = /^\/crm\/objects\/2026-03\/(contacts|notes)(?:\/([^/]+))?$/;
const KNOWN = ['email', 'firstname', 'lastname', 'phone', 'interests'];

const refusal = (status) => ({ status, body: { status: 'error', message: 'Refused' } });

export function fakeHubSpot() {
	const contacts = [];
	const effects = [];
	const byEmail = (email) => contacts.find(({ properties }) => properties.email === email);
	const byId = (id) => contacts.find((contact) => contact.id === id);
	function add(properties, createdAt = new Date().toISOString()) {
		contacts.push({ id: `${contacts.length + 1}`, properties, createdAt, updatedAt: createdAt });
		return contacts.at(-1);
	}
	function change(contact, properties) {
		Object.assign(contact.properties, properties);
		return Object.assign(contact, { updatedAt: new Date().toISOString() });
	}
	function addNote(body) {
		const { hs_timestamp, hs_note_body } = body.properties;
		const [{ to, types }] = body.associations;
		if (!Date.parse(hs_timestamp) || hs_note_body.length > 65_536) return refusal(400);
		if (!byId(to.id) || types[0].associationTypeId !== 202) return refusal(400);
		return { status: 201, body: { id: `${900 + effects.push(body)}` } };
	}
	function respond({ method, path, query, headers, body }) {
		if (headers.authorization !== `Bearer ${TOKEN}`) return refusal(401);
		const [, kind, key] = PATH.exec(path) ?? [];
		if (kind === 'notes') return addNote(body);
		const contact = key && (query.idProperty === 'email' ? byEmail : byId)(decodeURIComponent(key));
		if (!kind || (key && !contact)) return refusal(404);
		if (method === 'GET') {
			const asked = query.properties.split(',').filter((name) => KNOWN.includes(name));
			const values = asked.map((name) => [name, contact.properties[name] || null]);
			return { body: { ...contact, properties: Object.fromEntries(values) } };
		}
		const { properties } = body;
		if (Object.keys(properties).some((name) => !KNOWN.includes(name))) return refusal(400);
		const owner = properties.email && byEmail(properties.email);
		if (owner && owner !== contact) return refusal(409);
		effects.push(body);
		if (method === 'PATCH') return { body: change(contact, properties) };
		return { status: 201, body: add({ ...properties }) };
	}
	add({ email: 'nia@example.com', firstname: 'Nia' }, '2020-01-01T00:00:00Z');
	return { contacts, effects, add, change, respond };
}
