import { HermesError } from '../../../../core/error';
import type { JsonObject } from '../../../../core/json';
import { parseList } from '../../../../core/patterns';
import { needsValue, type Condition, type Operator } from '../../../../core/rules/condition';
import type { ConsoleRule } from '../../records/consoleRules';
import { lineIn } from './form';

// From the Rules page's form to a rule or limit as the config file would have it.

const PATH = /^[a-z_]\w*(\.[a-z_]\w*)*$/i;
const NUMBER = /^-?\d{1,15}(\.\d+)?$/;

const fault = (message: string): HermesError => new HermesError('VALIDATION_ERROR', message);

function pathOf(field: string): string {
	if (!PATH.test(field))
		throw fault(`"${field}" is not the name of a field. Write it like amount or context.customer.`);
	return /^(data|context|facts)\.|^(requester|environment)$/.test(field) ? field : `data.${field}`;
}

/** The numbers of the form's rows, in order. */
export function rowsIn(form: JsonObject): number[] {
	const numbers = Object.keys(form).flatMap(
		(name) => /^(?:field|value)([1-9]\d{0,2})$/.exec(name)?.[1] ?? [],
	);
	return [...new Set(numbers)].map(Number).sort((one, other) => one - other);
}

function conditionIn(form: JsonObject, row: number): Condition {
	const [field, value] = [lineIn(form, `field${row}`), lineIn(form, `value${row}`)];
	const operator = lineIn(form, `operator${row}`) as Operator;
	if (!needsValue(operator)) return { field, operator };
	if (/^(?:context|facts|data)\.[^\s,@]+$/.test(value)) return { field, operator, value_of: value };
	return { field, operator, value };
}

function numberIn(form: JsonObject, name: string, label: string): number | undefined {
	const text = lineIn(form, name);
	if (text && !NUMBER.test(text)) throw fault(`${label} must be a plain number, such as 1000.`);
	return text ? Number(text) : undefined;
}

/** Throws if a field cannot be read. The policy's own schema checks the rest. */
export function definitionIn(form: JsonObject, kind: ConsoleRule['kind']): JsonObject {
	const typed = (name: string): string | undefined => lineIn(form, name) || undefined;
	const conditions = rowsIn(form)
		.filter((row) => typed(`field${row}`) ?? typed(`value${row}`))
		.map((row) => conditionIn(form, row));
	const route = parseList(lineIn(form, 'route'));
	if (route.length === 0 || !typed('name')) throw fault('Fill in the name and the route.');
	const scope = {
		name: typed('name'),
		route: route.length === 1 ? route[0] : route,
		conditions: conditions.length > 0 ? conditions : undefined,
		when: typed('when'),
		message: typed('message'),
	};
	if (kind === 'rule') {
		const approvers = parseList(lineIn(form, 'approvers'));
		return {
			...scope,
			effect: typed('effect'),
			approvers: approvers.length > 0 ? approvers : undefined,
			quorum: numberIn(form, 'quorum', 'Approvals needed'),
		};
	}
	const [max, of, by] = [numberIn(form, 'max', 'The total'), typed('of'), typed('by')];
	if ((max === undefined) !== !of)
		throw fault('A total needs both its field and its highest value.');
	return {
		...scope,
		per: typed('per'),
		count: numberIn(form, 'count', 'The number of actions'),
		sum: of && { of: pathOf(of), max },
		by: by && pathOf(by),
		when_exceeded: typed('when_exceeded'),
	};
}
