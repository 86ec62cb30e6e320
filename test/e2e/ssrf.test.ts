import { randomUUID } from 'node:crypto';
import { createTask } from '../support/actions';
import { startServer } from '../support/server';
import { startN8n } from './support/instance';
import { deploy, hermesCredentials } from './support/n8n';
import { chain, hermes } from './support/workflow';

const SETTING = 'N8N_SSRF_ALLOWED_HOSTNAMES';

// n8n 1 has no SSRF protection.
(process.env.N8N_VERSION.startsWith('1.') ? describe.skip : describe)(
	"n8n's SSRF protection",
	() => {
		let instance, api;
		beforeAll(async () => {
			[instance, api] = await Promise.all([
				startN8n({ N8N_SSRF_PROTECTION_ENABLED: 'true' }),
				startServer(),
			]);
		}, 400_000);
		afterAll(() => Promise.all([instance.close(), api.close()]));

		test.each(['127.0.0.1', 'localhost'])(
			'refuses %s, and the user is told what to set',
			async (host) => {
				const { client } = instance;
				const baseUrl = api.url.replace('127.0.0.1', host);
				const credentials = await hermesCredentials(baseUrl, {}, client);
				const node = hermes(credentials, {}, { onError: 'continueRegularOutput' });
				const execution = await (await deploy([node], client)).run([createTask()]);
				expect(execution.output('Hermes')).toMatchObject([
					{ status: 'failed', error: { message: expect.stringContaining(SETTING) } },
				]);

				const trigger = {
					name: 'Trigger',
					type: 'n8n-nodes-hermes.hermesTrigger',
					typeVersion: 2,
					webhookId: randomUUID(),
					parameters: { events: ['*'] },
					credentials,
				};
				const workflow = await client.createWorkflow(chain(host, [trigger]));
				await expect(client.runManually(workflow, 'Trigger')).rejects.toThrow(SETTING);

				const tested = await client.request('POST', '/credentials/test', {
					credentials: {
						...credentials.hermesApi,
						type: 'hermesApi',
						data: { baseUrl, apiKey: 'key' },
					},
				});
				expect(tested).toMatchObject({
					status: 'Error',
					message: expect.stringContaining(SETTING),
				});
				expect(api.requests).toEqual([]);
			},
		);
	},
);
