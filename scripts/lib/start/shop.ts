import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type { FastifyInstance } from 'fastify';

type Order = { id: string; customer: string; item: string; total: number; refunded: number };
type ForOrder = { Params: { id: string }; Body: { amount: number } };

export const SHOP_PORT = 7701;

const ORDERS: Order[] = [
	{ id: '1001', customer: 'ana@example.com', item: 'Teapot', total: 45, refunded: 0 },
	{ id: '1002', customer: 'ana@example.com', item: 'Espresso machine', total: 240, refunded: 0 },
	{ id: '2001', customer: 'bo@example.com', item: 'Kettle', total: 35, refunded: 0 },
	{ id: '2002', customer: 'bo@example.com', item: 'Coffee grinder', total: 90, refunded: 0 },
];

/** The tutorial's shop. It pays whatever it is asked to, so every safeguard that is seen is Hermes's. */
export function addShop(app: FastifyInstance, file: string): void {
	const orders = existsSync(file)
		? (JSON.parse(readFileSync(file, 'utf8')) as Order[])
		: structuredClone(ORDERS);
	const orderWith = (id: string): Order | undefined => orders.find((order) => order.id === id);
	const missing = { message: 'There is no such order.' };

	app.get('/', async () =>
		orders
			.map(
				({ id, customer, item, total, refunded }) =>
					`Order ${id}  ${customer.padEnd(17)}${item.padEnd(18)}paid ${String(total).padEnd(5)}refunded ${refunded}`,
			)
			.join('\n'),
	);
	app.get<ForOrder>(
		'/orders/:id',
		async ({ params }, reply) => orderWith(params.id) ?? reply.code(404).send(missing),
	);
	app.post<ForOrder>('/orders/:id/refunds', async ({ params, body }, reply) => {
		const order = orderWith(params.id);
		if (!order) return reply.code(404).send(missing);
		order.refunded = Math.round((order.refunded + body.amount) * 100) / 100;
		writeFileSync(file, JSON.stringify(orders));
		return { order_id: order.id, amount: body.amount };
	});
}
