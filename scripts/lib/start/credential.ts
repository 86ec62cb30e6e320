import type { N8nClient, Saved } from '../n8n/client';

const NAME = 'Local Hermes gateway';

/** Creates the credential, or points an earlier run's at the gateway and keeps its other fields. */
export async function saveCredential(
	client: N8nClient,
	baseUrl: string,
	apiKey: string,
): Promise<Saved> {
	const all = await client.request<Saved[]>('GET', '/credentials');
	const id = all.find(({ name }) => name === NAME)?.id;
	if (!id) return client.createCredential(NAME, 'hermesApi', { baseUrl, apiKey });

	const path = `/credentials/${id}`;
	const saved = await client.request<{ data: object }>('GET', `${path}?includeData=true`);
	const data = { ...saved.data, baseUrl, apiKey };
	await client.request('PATCH', path, { name: NAME, type: 'hermesApi', data });
	return { id, name: NAME };
}
