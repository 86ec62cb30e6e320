import type { Command } from 'commander';
import type { Route } from '../../services/custom_api/namedRoute';
import { readDocument } from '../../services/custom_api/openapi/document';
import { listOperations } from '../../services/custom_api/openapi/operations';
import { tryRouteFor } from '../../services/custom_api/openapi/route';
import { withMarkers } from '../words/visible';

const kindOf = ({ method, read_only = method === 'GET' }: Route): string =>
	read_only ? 'read-only' : 'sensitive';

async function list(file: string): Promise<void> {
	const document = await readDocument(file);
	const operations = listOperations(document);
	let offered = 0;
	for (const operation of operations) {
		const { name, method, path } = operation;
		const route = tryRouteFor(document, operation, { name: '', headers: {}, body: 'json' });
		if (typeof route !== 'string') offered++;
		const state = typeof route === 'string' ? `cannot be offered, because ${route}` : kindOf(route);
		console.log(withMarkers(`${name}  ${method} ${path}  ${state}`));
	}
	console.log(
		operations.length > 0
			? `\n${offered} of ${operations.length} operations can be offered.`
			: 'The file has no operations under paths, so there is nothing to offer.',
	);
}

export function openapiCommands(program: Command): void {
	program
		.command('openapi')
		.description('look into an OpenAPI file')
		.command('list')
		.description('show its operations, and why one cannot be offered')
		.argument('<file>')
		.action(list);
}
