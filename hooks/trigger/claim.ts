import { NodeOperationError, type IHookFunctions } from 'n8n-workflow';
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

function schemaOf(n8n: IHookFunctions): Json | undefined | HermesError {
	if (n8n.getNodeParameter('fieldsSource', 'rows') === 'rows')
		return schemaOfRows((n8n.getNodeParameter('fields', {}) as { field?: FieldRow[] }).field ?? []);
	const written = n8n.getNodeParameter('jsonSchema', '') as Json;
	return typeof written === 'string' ? parseJson(written.trim() || '{}', 'JSON Schema') : written;
}

/** What the trigger says about the routes that the workflow performs. */
export function claimDetails(n8n: IHookFunctions): JsonObject {
	const schema = schemaOf(n8n);
	if (schema instanceof HermesError) throw new NodeOperationError(n8n.getNode(), schema.message);
	return {
		description: String(n8n.getNodeParameter('description', '')).trim() || undefined,
		schema,
		read_only: n8n.getNodeParameter('readOnly', false) === true,
		needs_approval: n8n.getNodeParameter('needsApproval', true) !== false,
	};
}
