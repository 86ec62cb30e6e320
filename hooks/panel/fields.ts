import type {
	FieldType,
	ILoadOptionsFunctions,
	INodePropertyOptions,
	ResourceMapperField,
	ResourceMapperFields,
} from 'n8n-workflow';
import type { JsonObject } from '../../core/json';
import { descriptionIn } from '../../core/offers';
import { fieldsOfRoute, type RouteField } from '../../core/routeFields';
import { MOST_IN_SCHEMA } from '../../core/schema/portable';
import { WHOLE_DATA } from '../preSend/readPickedRoute';
import { schemasOfPicked } from './routes';

const FIELD_TYPES: Record<string, FieldType> = {
	number: 'number',
	integer: 'number',
	boolean: 'boolean',
	array: 'array',
	object: 'object',
};
const IN_TEXT: Record<string, string> = {
	boolean: 'Write true or false.',
	array: 'A list, written as JSON.',
	object: 'An object, written as JSON.',
};

/** The API's words are saved with the workflow, where they must not become an expression. */
const isPlain = (text: string): boolean => !/^=|\$fromAI/i.test(text);

function asText(words: string): string {
	return words
		.replace(/['"`]/g, '’')
		.replace(/[$\\{}\s]+/g, ' ')
		.trim()
		.slice(0, 1000);
}

function sentences(...parts: Array<string | false | undefined>): string {
	return parts
		.filter(Boolean)
		.map((part) => String(part).replace(/\.?$/, '.'))
		.join(' ');
}

function formField({
	name,
	type,
	description,
	isRequired,
	choices,
}: RouteField): ResourceMapperField {
	return {
		id: name,
		displayName: description ? `${name} (${asText(description).slice(0, 120)})` : name,
		type: choices?.every(isPlain) ? 'options' : (FIELD_TYPES[type] ?? 'string'),
		options: choices?.every(isPlain) ? choices.map((value) => ({ name: value, value })) : undefined,
		required: isRequired,
		// n8n would fill a number with 0 and a switch with false, which nobody chose.
		removed: !isRequired && type !== 'string',
		display: true,
		defaultMatch: false,
	};
}

/**
 * n8n makes a tool's arguments from each `$fromAI` that is saved with it, so a field that the form
 * does not show carries one. An argument is optional only if it has a default of its own type.
 */
function modelField(field: RouteField, key: string, preface: string | false): ResourceMapperField {
	const { type, description, isRequired, choices } = field;
	const isNumber = FIELD_TYPES[type] === 'number';
	const sent = isNumber ? 'number' : type === 'boolean' && isRequired ? 'boolean' : 'string';
	const own = sentences(
		description,
		choices && `One of: ${choices.join(', ')}`,
		sent === 'string' && IN_TEXT[type],
	);
	const words = preface ? `${own} (${preface})` : own;
	const leftOut = isRequired ? '' : `, ${isNumber ? 'Infinity' : "''"}`;
	return {
		id: field.name,
		displayName: field.name,
		type: FIELD_TYPES[type] ?? 'string',
		required: false,
		display: false,
		defaultMatch: false,
		// In the editor $fromAI throws, and the form would then no longer follow Route.
		defaultValue: `={{ (() => { try { return $fromAI('${key}', '${asText(words)}', '${sent}'${leftOut}) } catch (error) { return null } })() }}`,
	};
}

function modelFields(fields: RouteField[], purpose: string): ResourceMapperField[] {
	const keys = new Set<string>();
	return fields.map((field, index) => {
		const plain =
			field.name === WHOLE_DATA ? 'data' : field.name.replace(/[^\w-]/g, '_').slice(0, 60);
		const key = keys.has(plain) || !plain ? `${plain}_${index}` : plain;
		keys.add(key);
		// A tool's own description is fixed text, which cannot follow the route.
		return modelField(field, key, index === 0 && purpose);
	});
}

const fieldsIn = (schemas: JsonObject[], room?: number): RouteField[] =>
	fieldsOfRoute(schemas, room).filter(({ name }) => isPlain(name));

export async function getRouteFields(this: ILoadOptionsFunctions): Promise<ResourceMapperFields> {
	const { route, schemas } = await schemasOfPicked(this);
	const fields = fieldsIn(schemas);
	if (!this.getNode().type.endsWith('Tool'))
		return {
			fields: fields.map(formField),
			emptyFieldsNotice: 'This route describes no fields. Add any under Other Fields.',
		};

	const fixed = (this.getCurrentNodeParameter('fixedFields') ?? []) as string[];
	const isOpen = fields.length === 0 && !schemas.some((schema) => schema.properties);
	const whole = {
		name: WHOLE_DATA,
		type: 'object',
		description: "The action's data",
		isRequired: false,
	};
	const purpose = sentences(`This tool is for the route ${route}`, descriptionIn(schemas));
	return {
		fields: [
			...fields
				.filter(({ name }) => fixed.includes(name))
				.map((field) => ({ ...formField(field), removed: false })),
			...modelFields(
				isOpen
					? [whole]
					: fieldsIn(schemas, MOST_IN_SCHEMA).filter(({ name }) => !fixed.includes(name)),
				purpose,
			),
		],
	};
}

export async function getFieldNames(this: ILoadOptionsFunctions): Promise<INodePropertyOptions[]> {
	const { schemas } = await schemasOfPicked(this);
	return fieldsIn(schemas).map(({ name }) => ({ name, value: name }));
}
