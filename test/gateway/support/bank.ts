import { randomUUID } from 'node:crypto';
import { startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';
import { until } from '../../support/until';

export const IBAN = 'DE89 3704 0044 0532 0130 00';
export const OTHER_IBAN = 'GB29 NWBK 6016 1331 9268 19';
export const INVOICE_ONCE = {
	route: 'bank.pay',
	same: ['supplier', 'invoice'],
	within: 'forever',
	effect: 'block',
};

const configOf = ({ url }, policy) => ({
	policy,
	services: {
		custom_api: {
			apis: { bank: { base_url: url } },
			routes: { 'bank.pay': { api: 'bank', method: 'POST', path: '/pay', sensitive: false } },
		},
	},
});

/** One gateway for the file, before a bank. Each test has its own `supplier`. */
export function useBank() {
	const bank = {
		serial: 500_000,
		action: (data) => ({
			action: 'pay',
			target_service: 'bank',
			operation: 'pay',
			data: { supplier: bank.supplier, invoice: 'INV-1001', iban: IBAN, amount: 100, ...data },
		}),
		pay: async (data, more, client = bank.agent) =>
			(await client.execute({ ...bank.action(data), idempotency_key: randomUUID(), ...more })).body,
		ask: async (data) =>
			(await bank.agent.post('/v1/approvals', { ...bank.action(data), on_approval: 'execute' }))
				.body.result.approval_id,
		/** Gives the outcome. */
		async approve(id, more) {
			await bank.approver.decide(id, 'approve', more);
			return until(async () => (await bank.agent.get(`/v1/approvals/${id}`)).body.outcome);
		},
		paid: () => bank.api.requests.map(({ body }) => body),
		async usePolicy(policy) {
			const { gateway, api } = bank;
			gateway.writeConfig(configOf(api, policy));
			gateway.log = '';
			gateway.child.kill('SIGHUP');
			await until(() => gateway.log.includes('The config was'));
			expect(gateway.log).toContain('The config was reloaded');
		},
	};
	beforeAll(async () => {
		bank.api = await startServer();
		bank.gateway = await startGateway(configOf(bank.api, {}));
		Object.assign(bank, { agent: bank.gateway.agent, approver: bank.gateway.approver });
	});
	beforeEach(() => {
		bank.supplier = `S-${++bank.serial}`;
		bank.api.requests.length = 0;
		bank.api.respond = () => ({ body: { paid: true } });
	});
	afterAll(() => Promise.all([bank.gateway.close(), bank.api.close()]));
	return bank;
}
