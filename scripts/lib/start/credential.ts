import type { N8nClient, Saved } from '../n8n/client';

/** Creates the credential, or puts these values into an earlier run's and keeps its other fields. */
export async function saveCredential(
	client: N8nClient,
	name: string,
	type: string,
	values: object,
): Promise<Saved> {
	const all = await client.request<Saved[]>('GET', '/credentials');
	const id = all.find((saved) => saved.name === name)?.id;
	if (!id) return client.createCredential(name, type, values);

	const path = `/credentials/${id}`;
	const saved = await client.request<{ data: object }>('GET', `${path}?includeData=true`);
	await client.request('PATCH', path, { name, type, data: { ...saved.data, ...values } });
	return { id, name };
}
