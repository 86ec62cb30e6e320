const TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object'];
const KEYWORDS =
	/^(type|description|enum|pattern|properties|required|items|(min|max)(imum|Length|Items))$/;

/** What Gemini, OpenAI or Claude would refuse in a schema, by path. */
export function unportable(schema, path = '', allowed = []) {
	const { type, items, properties = {}, required = [], enum: values = [] } = schema;
	const faults = [
		!TYPES.includes(type) && 'no plain type',
		type === 'array' && !items && 'no items',
		values.some((value) => typeof value !== 'string') && 'an enum that is not text',
		required.some((name) => !properties[name]) && 'a required field that it lacks',
		...Object.keys(schema).filter((key) => !KEYWORDS.test(key) && !allowed.includes(key)),
	];
	return [
		...faults.filter(Boolean).map((fault) => `${path}: ${fault}`),
		...Object.entries({ ...properties, ...(items && { items }) }).flatMap(([name, field]) =>
			unportable(field, `${path}.${name}`, allowed),
		),
	];
}

/** With what generators write, and a model must not be shown. */
export const AWKWARD_SCHEMA = {
	$defs: {
		Card: {
			required: ['kind'],
			properties: { kind: { const: 'card' }, last4: { type: 'string' } },
		},
		Bank: { required: ['kind'], properties: { kind: { const: 'bank' }, iban: { type: 'string' } } },
		Tree: {
			type: 'object',
			properties: { children: { type: 'array', items: { $ref: '#/$defs/Tree' } } },
		},
	},
	required: ['amount', 'unnamed'],
	properties: {
		amount: { type: 'number', exclusiveMinimum: 0, maximum: 500 },
		count: { anyOf: [{ type: 'integer', minimum: 1 }, { type: 'null' }], default: null },
		currency: { const: 'EUR' },
		level: { enum: [1, 2, 3] },
		via: { oneOf: [{ $ref: '#/$defs/Card' }, { $ref: '#/$defs/Bank' }] },
		tags: { type: 'array' },
		pair: { type: 'array', prefixItems: [{ type: 'number' }, { type: 'number' }] },
		labels: { type: 'object', additionalProperties: { type: 'string' } },
		tree: { $ref: '#/$defs/Tree' },
		anything: true,
	},
};

/** A config with every built-in service set up at `url`, and routes with awkward schemas. */
export function everyTool(url) {
	const google = {
		client_id: 'a',
		client_secret: 'b',
		refresh_token: 'c',
		base_url: url,
		oauth_url: url,
	};
	const route = (schema) => ({ api: 'shop', method: 'POST', path: '/', sensitive: false, schema });
	return {
		agent: { base_url: url, api_key: 'agent-key' },
		services: {
			gmail: google,
			google_calendar: google,
			whatsapp: { access_token: 'token', phone_number_id: '1', base_url: url },
			crm: { access_token: 'token', base_url: url },
			webhooks: { allowed_hosts: ['127.0.0.1'], secret: `whsec_${'a'.repeat(32)}` },
			eventforge: { base_url: url, allow_relay: true },
			custom_api: {
				apis: { shop: { base_url: url } },
				routes: {
					'shop.pay': route(AWKWARD_SCHEMA),
					'shop.find': route({ properties: { 'filter[name]': { type: 'string' } } }),
				},
			},
		},
	};
}
