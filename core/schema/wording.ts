import type { ErrorObject } from 'ajv';
import { stepsOfPointer } from '../json';

export type SchemaFault = { path: string; keyword: string; message: string };

const TYPES: Record<string, string> = {
	string: 'text',
	number: 'a number',
	integer: 'a whole number',
	boolean: 'true or false',
	object: 'an object',
	array: 'a list',
	null: 'null',
};
const FORMATS: Record<string, string> = {
	email: 'an email address',
	uri: 'a URL',
	date: 'a date, such as 2027-03-02',
	'date-time': 'a date and time with an offset, such as 2027-03-02T09:00:00Z',
};

function demandOf({ keyword, params, message }: ErrorObject): string {
	const { limit } = params;
	const entries = `${limit} ${limit === 1 ? 'entry' : 'entries'}`;
	const types = [params.type].flat().map((type: string) => TYPES[type]);
	const values = [params.allowedValues ?? [params.allowedValue]]
		.flat()
		.map((value) => JSON.stringify(value));
	const demands: Record<string, string> = {
		required: 'is required',
		dependentRequired: `is required with ${params.property}`,
		dependencies: `is required with ${params.property}`,
		additionalProperties: 'is not allowed',
		unevaluatedProperties: 'is not allowed',
		'false schema': 'is not allowed',
		not: 'has a value that is not allowed',
		type: `must be ${types.join(' or ')}`,
		enum: `must be one of ${values.join(', ')}`,
		const: `must be ${values[0]}`,
		maximum: `must be at most ${limit}`,
		minimum: `must be at least ${limit}`,
		exclusiveMaximum: `must be less than ${limit}`,
		exclusiveMinimum: `must be more than ${limit}`,
		multipleOf: `must be a multiple of ${params.multipleOf}`,
		minLength: limit === 1 ? 'must not be empty' : `must be at least ${limit} characters long`,
		maxLength: `must be at most ${limit} characters long`,
		minItems: `must have at least ${entries}`,
		maxItems: `must have at most ${entries}`,
		uniqueItems: 'must not repeat an entry',
		pattern: `must match the pattern ${params.pattern}`,
		format: `must be ${FORMATS[params.format] ?? `in the format ${params.format}`}`,
		anyOf: 'must have one of the allowed forms',
		oneOf: 'must have exactly one of the allowed forms',
	};
	return demands[keyword] ?? String(message).replace('NOT', 'not');
}

function describe(error: ErrorObject, root: string): SchemaFault {
	const { missingProperty, additionalProperty, unevaluatedProperty } = error.params;
	const steps = stepsOfPointer(error.instancePath);
	const path = [...steps, missingProperty ?? additionalProperty ?? unevaluatedProperty ?? []]
		.flat()
		.reduce(
			(start: string, step: string) => start + (/^\d+$/.test(step) ? `[${step}]` : `.${step}`),
			root,
		)
		.replace(/^\./, '');
	return { path, keyword: error.keyword, message: `${path} ${demandOf(error)}`.trim() };
}

/** ajv lists the faults of each alternative just before the anyOf itself; they become one "or". */
export function describeFaults(errors: ErrorObject[], root: string): SchemaFault[] {
	const described: Array<{ error: ErrorObject; fault: SchemaFault }> = [];
	for (const error of errors.filter(({ keyword }) => keyword !== 'if')) {
		const fault = describe(error, root);
		const prefix = `${error.schemaPath}/`;
		const branches: string[][] = [];
		while (
			/^(any|one)Of$/.test(error.keyword) &&
			described.at(-1)?.error.schemaPath.startsWith(prefix)
		) {
			const [inner] = described.splice(-1);
			const branch = parseInt(inner.error.schemaPath.slice(prefix.length));
			(branches[branch] ??= []).unshift(inner.fault.message);
		}
		if (branches.length > 0 && !error.params.passingSchemas) {
			fault.message = branches
				.filter(Boolean)
				.map((messages) => messages.join(' and '))
				.join(', or ');
		}
		described.push({ error, fault });
	}
	return described.map(({ fault }) => fault);
}
