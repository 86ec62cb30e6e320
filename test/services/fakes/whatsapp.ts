export const TOKEN = 'EAAG-whatsapp-7c1d94';
const PLACES = { 'hello_world/en_US': 0, 'shipped/pt_BR': 2 };

export const refusal = (code) => ({ status: 400, body: { error: { code, message: 'Refused' } } });

export function fakeWhatsApp() {
	const fake = { effects: [], isWindowOpen: true, respond };
	let accepted = 0;
	function respond({ method, path, headers, body }) {
		if (headers.authorization !== `Bearer ${TOKEN}`) return { ...refusal(190), status: 401 };
		if (`${method} ${path}` !== 'POST /v23.0/1055/messages') return refusal(100);
		const { messaging_product, recipient_type, to, type, text, template } = body;
		if (messaging_product !== 'whatsapp' || recipient_type !== 'individual') return refusal(100);
		if (!to || !body[type]) return refusal(131008);
		if (type === 'text' && [...text.body].length > 4096) return refusal(100);
		if (type === 'template') {
			const given = template.components?.[0].parameters.length ?? 0;
			if (given !== PLACES[`${template.name}/${template.language.code}`]) return refusal(132000);
		}
		// Text outside the window is accepted like any other. Only a later webhook says that it failed.
		if (type === 'template' || fake.isWindowOpen) fake.effects.push(body);
		const id = `wamid.${++accepted}`;
		return { body: { contacts: [{ wa_id: to.slice(1) }], messages: [{ id }] } };
	}
	return fake;
}
