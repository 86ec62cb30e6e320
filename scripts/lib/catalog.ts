import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { HermesError, messageOf } from '../../core/error';
import { parseJson } from '../../core/extract/parse';
import type { JsonObject } from '../../core/json';
import { compileRouteSpec } from '../../core/routeSpec';
import { compileSchema } from '../../core/schema';

function checkFile<T>(root: string, file: string, compile: (schema: unknown) => T): T {
	try {
		const text = new TextDecoder().decode(readFileSync(join(root, file)));
		const schema = parseJson(text, 'the file');
		if (schema instanceof HermesError) throw schema;
		return compile(schema);
	} catch (error) {
		throw new Error(`${file} is broken: ${messageOf(error)}`);
	}
}

/** Reads and checks everything under schemas/; gives the route schemas by route. */
export function readCatalog(root: string): Record<string, JsonObject> {
	checkFile(root, 'schemas/action.json', compileSchema);
	const schemas: Record<string, JsonObject> = {};
	const routeByLabel = new Map<string, string>();
	const files = readdirSync(join(root, 'schemas/services'), { recursive: true, encoding: 'utf8' })
		.map((file) => file.replaceAll('\\', '/'))
		.filter((file) => /\.json$/i.test(file));
	for (const file of files.sort()) {
		checkFile(root, `schemas/services/${file}`, (schema) => {
			const name = /^([a-z\d_-]+)\/([a-z\d_-]+)\.json$/.exec(file);
			if (!name) throw new Error('its name must be <service>/<operation>.json, in lower case');
			const spec = compileRouteSpec(`${name[1]}.${name[2]}`, schema);
			const owner = routeByLabel.get(spec.label);
			if (owner) throw new Error(`${owner} also has the label "${spec.label}"`);
			routeByLabel.set(spec.label, spec.route);
			schemas[spec.route] = spec.schema;
		});
	}
	return schemas;
}
