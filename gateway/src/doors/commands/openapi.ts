import { dirname, resolve } from 'node:path';
import type { Command } from 'commander';
import { messageOf } from '../../../../core/error';
import { readSettings } from '../../platform/settings';
import type { Api } from '../../services/custom_api/api';
import type { Route } from '../../services/custom_api/namedRoute';
import { readDocument } from '../../services/custom_api/openapi/document';
import { listOperations } from '../../services/custom_api/openapi/operations';
import type { ApiConfig } from '../../services/custom_api/openapi/parameters';
import { tryRouteFor } from '../../services/custom_api/openapi/route';
import { withMarkers } from '../words/visible';
import type { Shell } from './shell';

const kindOf = ({ method, read_only = method === 'GET' }: Route): string =>
	read_only ? 'read-only' : 'sensitive';

/** The API that has this file in the config, whose headers let more operations be offered. */
function apiWith(file: string, { readConfig }: Shell): ApiConfig {
	const folder = dirname(readSettings().configFile ?? '');
	try {
		const { apis = {} } = (readConfig().services.custom_api ?? {}) as {
			apis?: Record<string, Api>;
		};
		const api = Object.values(apis).find(
			({ openapi }) => openapi && resolve(folder, openapi) === resolve(file),
		);
		if (api) return { ...api, name: '' };
	} catch (error) {
		console.log(
			`The config's headers are not used, because it has a fault.\n${messageOf(error)}\n`,
		);
	}
	return { name: '', headers: {}, body: 'json' };
}

async function list(file: string, shell: Shell): Promise<void> {
	const document = await readDocument(file);
	const api = apiWith(file, shell);
	const operations = listOperations(document);
	let offered = 0;
	for (const operation of operations) {
		const { name, method, path } = operation;
		const route = tryRouteFor(document, operation, api);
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

export function openapiCommands(program: Command, shell: Shell): void {
	program
		.command('openapi')
		.description('look into an OpenAPI file')
		.command('list')
		.description('show its operations, and why one cannot be offered')
		.argument('<file>')
		.action((file: string) => list(file, shell));
}
