import { NodeOperationError, type IHookFunctions } from 'n8n-workflow';
import { readCredential } from '../../core/credential';
import { HermesError } from '../../core/error';
import { parseJson } from '../../core/extract/parse';
import type { Json, JsonObject } from '../../core/json';

type FieldRow = { name?: string; type?: string; description?: string; required?: boolean };

function schemaOfRows(rows: FieldRow[]): JsonObject | undefined | HermesError {
	const fields = rows.map((row) => ({ ...row, name: (row.name ?? '').trim() }));
	const names = fields.map(({ name }) => name);
	const twice = names.find((name, index) => names.indexOf(name) !== index);
	if (names.includes('') || twice)
		return new HermesError(
			'INVALID_SCHEMA',
			twice ? `Two fields are named "${twice}".` : 'A field has no Name.',
		);
	if (fields.length === 0) return undefined;
	const properties = fields.map(({ name, type = 'string', description }) => [
		name,
		{
			type,
			...(type === 'array' && { items: { type: 'string' } }),
			...(description && { description }),
		},
	]);
	return {
		type: 'object',
		required: fields.filter(({ required }) => required !== false).map(({ name }) => name),
		properties: Object.fromEntries(properties) as JsonObject,
		// A field that the workflow does not know would be approved, and then ignored.
		additionalProperties: false,
	};
}

function schemaOf(context: IHookFunctions): Json | undefined | HermesError {
	if (context.getNodeParameter('fieldsSource', 'rows') === 'rows')
		return schemaOfRows(
			(context.getNodeParameter('fields', {}) as { field?: FieldRow[] }).field ?? [],
		);
	const written = context.getNodeParameter('jsonSchema', '') as Json;
	return typeof written === 'string' ? parseJson(written.trim() || '{}', 'JSON Schema') : written;
}

/** What version 2 says about the routes that the workflow performs. */
export async function claimDetails(context: IHookFunctions): Promise<JsonObject> {
	const schema = schemaOf(context);
	if (schema instanceof HermesError)
		throw new NodeOperationError(context.getNode(), schema.message);
	const { environment } = readCredential(await context.getCredentials('hermesApi'));
	return {
		environment: context.getNodeParameter('keepToEnvironment', false) ? environment : undefined,
		description: String(context.getNodeParameter('description', '')).trim() || undefined,
		schema,
		read_only: context.getNodeParameter('readOnly', false) === true,
		needs_approval: context.getNodeParameter('needsApproval', true) !== false,
	};
}
