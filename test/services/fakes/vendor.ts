export const COLOURS = ['blue', ['blue', 'black', 'brown'], { R: 100, G: 200, B: 150 }];

/** The "Style Examples" of OpenAPI 3.1.1, with a text for each of `COLOURS`. */
// prettier-ignore
export const STYLE_TABLE = [
	['path', 'matrix', false, ';color=blue', ';color=blue,black,brown', ';color=R,100,G,200,B,150'],
	['path', 'matrix', true, ';color=blue', ';color=blue;color=black;color=brown', ';R=100;G=200;B=150'],
	['path', 'label', false, '.blue', '.blue,black,brown', '.R,100,G,200,B,150'],
	['path', 'label', true, '.blue', '.blue.black.brown', '.R=100.G=200.B=150'],
	['path', 'simple', false, 'blue', 'blue,black,brown', 'R,100,G,200,B,150'],
	['path', 'simple', true, 'blue', 'blue,black,brown', 'R=100,G=200,B=150'],
	['header', 'simple', false, 'blue', 'blue,black,brown', 'R,100,G,200,B,150'],
	['header', 'simple', true, 'blue', 'blue,black,brown', 'R=100,G=200,B=150'],
	['query', 'form', false, 'color=blue', 'color=blue,black,brown', 'color=R,100,G,200,B,150'],
	['query', 'form', true, 'color=blue', 'color=blue&color=black&color=brown', 'R=100&G=200&B=150'],
	['query', 'spaceDelimited', false, '', 'color=blue%20black%20brown', 'color=R%20100%20G%20200%20B%20150'],
	['query', 'pipeDelimited', false, '', 'color=blue%7Cblack%7Cbrown', 'color=R%7C100%7CG%7C200%7CB%7C150'],
	['query', 'deepObject', true, '', '', 'color%5BR%5D=100&color%5BG%5D=200&color%5BB%5D=150'],
];

const text = { type: 'string' };
const list = { type: 'array', items: text };
const int64 = { type: 'integer', format: 'int64' };
const named = (name) => ({ $ref: `#/components/schemas/${name}` });
const json = (schema) => ({ content: { 'application/json': { schema } } });
const post = (operationId, schema, required = true) => ({
	post: { operationId, requestBody: { required, ...json(schema) } },
});
const header = (name) => ({ name, in: 'header', schema: text });
const usual = (name, where, value) => ({
	name,
	in: where,
	required: true,
	schema: { ...text, default: value },
});

/** What real vendors' files have, in one file. */
export const VENDOR = {
	openapi: '3.0.3',
	paths: {
		...Object.fromEntries(
			STYLE_TABLE.map(([where, style, explode], index) => [
				`/s${index}${where === 'path' ? '/{color}' : ''}`,
				{
					get: {
						operationId: `style${index}`,
						parameters: [{ name: 'color', in: where, style, explode, schema: {} }],
					},
				},
			]),
		),
		'/messages': {
			post: {
				operationId: 'message',
				requestBody: {
					content: {
						'application/x-www-form-urlencoded': {
							schema: {
								properties: { MediaUrl: list, Tags: list, Meta: {}, Rows: {}, Ask: {}, Spread: {} },
							},
							encoding: {
								Tags: { explode: false },
								Meta: { style: 'deepObject', explode: true },
								Rows: { contentType: 'application/json' },
								Spread: { style: 'form' },
							},
						},
					},
				},
			},
		},
		'/search': {
			get: {
				operationId: 'search',
				parameters: [{ name: 'ids', in: 'query', ...json(list) }],
				responses: { 200: { content: { 'text/xml': {}, 'application/vnd.api+json': {} } } },
			},
		},
		'/things/{id}': {
			delete: {
				operationId: 'remove',
				parameters: [
					{ name: 'id', in: 'path', schema: int64 },
					...['If-Match', 'X-Pass', 'X-Auth-Token', 'X-HTTP-Method-Override', 'Stripe-Account'].map(
						header,
					),
				],
			},
		},
		'/users/{user}/publish': {
			post: {
				operationId: 'publish',
				parameters: [
					usual('user', 'path', 'me'),
					usual('mode', 'query', 'live'),
					usual('X-Version', 'header', '2'),
				],
			},
		},
		'/accounts': {
			get: {
				operationId: 'accounts',
				parameters: [{ ...header('xero-tenant-id'), required: true }],
			},
		},
		'/pay': post('pay', {
			properties: {
				id: int64,
				amount: int64,
				fee: int64,
				note: text,
				lines: { items: { properties: { id: named('Id') } } },
			},
		}),
		'/things': post('create', named('Thing')),
		'/cancel': post(
			'cancel',
			{ required: ['reason'], properties: { reason: text, note: text } },
			false,
		),
		'/chat.update': post('update', {
			required: ['token', 'channel', 'ts'],
			properties: { token: text, channel: text, ts: { type: 'number' } },
		}),
	},
	components: {
		securitySchemes: { pass: { type: 'apiKey', in: 'header', name: 'X-Pass' } },
		schemas: {
			Id: int64,
			Stamp: { ...text, readOnly: true },
			Base: { required: ['owner'], properties: { id: { ...text, readOnly: true }, owner: text } },
			Thing: {
				allOf: [
					named('Base'),
					{
						required: ['id', 'name', 'made'],
						properties: {
							name: text,
							made: { allOf: [named('Stamp')] },
							owner: { readOnly: true },
							parent: named('Thing'),
						},
					},
				],
			},
		},
	},
};

const field = (name, collectionFormat) => ({ name, in: 'formData', ...list, collectionFormat });

export const SWAGGER = {
	swagger: '2.0',
	produces: ['text/csv'],
	paths: {
		'/messages': {
			post: {
				operationId: 'message',
				parameters: [field('multi', 'multi'), field('pipes', 'pipes'), field('csv')],
			},
		},
	},
};
