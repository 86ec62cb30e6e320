import { startGateway } from '../../support/gateway';
import { startServer } from '../../support/server';
import { until } from '../../support/until';

export function actionOn(route, data) {
	const [target_service, operation] = route.split('.');
	return { action: route, target_service, operation, data };
}

/** One gateway whose every service leads to the recording server `api`. Without a rule, it asks. */
export function useAllServices() {
	const configWith = (policy) => {
		const base_url = world.api.url;
		const google = {
			client_id: 'id',
			client_secret: 'hush-1',
			refresh_token: 'hush-2',
			base_url,
			oauth_url: base_url,
		};
		const services = {
			gmail: google,
			google_calendar: google,
			whatsapp: { access_token: 'hush-3', phone_number_id: '1', base_url },
			crm: { access_token: 'hush-4', base_url },
			webhooks: { allowed_hosts: ['127.0.0.1'], secret: `whsec_${'a'.repeat(32)}` },
			custom_api: {
				apis: { shop: { base_url } },
				routes: { 'shop.find': { api: 'shop', method: 'GET', path: '/orders' } },
			},
		};
		return { time_zone: 'Europe/Berlin', policy: { default: 'approve', ...policy }, services };
	};
	const world = {
		/** Gives what the gateway logged about it. */
		async usePolicy(policy) {
			const { gateway } = world;
			gateway.writeConfig(configWith(policy));
			gateway.log = '';
			gateway.child.kill('SIGHUP');
			return until(() => gateway.log.includes('The config was') && gateway.log);
		},
		async useRules(...rules) {
			const named = rules.map(([effect, route, when], index) => ({
				name: `rule-${index}`,
				effect,
				route,
				when,
			}));
			expect(await world.usePolicy({ rules: named })).toContain('reloaded');
		},
		/** `allow`, `block`, `approve` by a rule, `ask` by the default, or the code of another refusal. */
		async verdict(route, data) {
			const { result, error } = (
				await world.gateway.agent.post('/v1/actions/dry-run', actionOn(route, data))
			).body;
			if (error) return error.code === 'BLOCKED_ACTION' ? 'block' : error.code;
			return result.decision === 'approve' && !result.rule.startsWith('rule-')
				? 'ask'
				: result.decision;
		},
	};
	beforeAll(async () => {
		world.api = await startServer();
		world.gateway = await startGateway(configWith({}));
	});
	afterAll(() => Promise.all([world.gateway?.close(), world.api.close()]));
	return world;
}
