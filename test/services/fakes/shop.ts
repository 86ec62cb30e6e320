import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startServer } from '../../support/server';

export const SHOP_SECRET = 'shop-secret-5e1f';

const DESCRIPTION = `
openapi: 3.0.3
info: { title: Shop, version: '1' }
servers: [{ url: 'https://elsewhere.invalid' }]
paths:
  /orders/{order_id}:
    parameters: [{ $ref: '#/components/parameters/Order' }]
    get:
      operationId: getOrder
      summary: Read an order
      parameters:
        - { name: expand, in: query, explode: false, schema: { type: array, items: { type: string } } }
    delete: { operationId: deleteOrder }
  /orders/{order_id}/refunds:
    post:
      operationId: createRefund
      summary: Refund an order
      parameters: [{ $ref: '#/components/parameters/Order' }]
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema: { $ref: '#/components/schemas/Refund' }
            encoding: { lines: { style: deepObject, explode: true } }
  /refunds/{id}:
    patch:
      operationId: change-refund
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
        - { name: id, in: query, schema: { type: string } }
      requestBody:
        content:
          application/merge-patch+json:
            schema: { properties: { id: { type: integer }, parent: { $ref: '#/components/schemas/Refund' } } }
  /receipts:
    post:
      operationId: scanRefund
      requestBody: { content: { multipart/form-data: { schema: { type: object } } } }
components:
  parameters:
    Order: { name: order_id, in: path, required: true, schema: { type: string } }
  schemas:
    Refund:
      type: object
      required: [id, amount]
      properties:
        id: { type: string, readOnly: true }
        amount: { type: number, minimum: 0, exclusiveMinimum: true }
        lines: { type: array, items: { type: object } }
        replaces: { $ref: '#/components/schemas/Refund' }
`;

/** A shop behind OAuth2 client credentials. `faults` lists what happens to its next calls. */
export async function startShop(folder) {
	const shop = { tokens: new Set(), grants: 0, calls: [], faults: [] };
	const server = await startServer((request) => {
		if (request.path === '/token') {
			const form = new URLSearchParams(request.text);
			const login = `Basic ${btoa(`n8n:${SHOP_SECRET}`)}`;
			const isKnown =
				form.get('client_secret') === SHOP_SECRET || request.headers.authorization === login;
			if (!isKnown || form.get('grant_type') !== 'client_credentials')
				return { status: 401, body: { error: 'invalid_client' } };
			const access_token = `tok-${randomUUID()}`;
			shop.tokens.add(access_token);
			shop.grants++;
			return { body: { access_token, token_type: 'Bearer', expires_in: 3600 } };
		}
		if (!shop.tokens.has(request.headers.authorization?.slice('Bearer '.length)))
			return { status: 401, body: { error: 'expired' } };
		shop.calls.push(request);
		return shop.faults.shift()?.(request) ?? { body: { id: 're_1' } };
	});
	const openapi = join(folder, 'shop.yaml');
	writeFileSync(openapi, DESCRIPTION);
	const settings = {
		base_url: `${server.url}/v1`,
		openapi,
		operations: ['get_order', '*_refund'],
		oauth2: { token_url: `${server.url}/token`, client_id: 'n8n', client_secret: SHOP_SECRET },
	};
	return Object.assign(shop, { settings, close: server.close });
}
