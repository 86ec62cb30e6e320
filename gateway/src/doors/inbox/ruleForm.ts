import { HermesError } from '../../../../core/error';
import type { JsonObject } from '../../../../core/json';
import { parseList } from '../../../../core/patterns';
import type { ConsoleRule } from '../../records/consoleRules';
import { lineIn } from './form';

// From the Rules page's form to a rule or limit as the config file would have it.

export const CONDITION_ROWS = [1, 2, 3];

const SIZES = { '>': 'is more than', '>=': 'is at least', '<': 'is less than', '<=': 'is at most' };
const TEXTS = {
	'==': 'is',
	'!=': 'is not',
	contains: 'contains',
	startsWith: 'starts with',
	endsWith: 'ends with',
};
export const OPERATORS = Object.entries({ ...TEXTS, ...SIZES });

const PATH = /^[a-z_]\w*(\.[a-z_]\w*)*$/i;
const NUMBER = /^-?\d{1,15}(\.\d+)?$/;

const fault = (message: string): HermesError => new HermesError('VALIDATION_ERROR', message);

function pathOf(field: string): string {
	if (!PATH.test(field))
		throw fault(`"${field}" is not the name of a field. Write it like amount or context.customer.`);
	return /^(data|context|facts)\.|^(requester|environment)$/.test(field) ? field : `data.${field}`;
}

function conditionOf(field: string, operator: string, value: string): string {
	const path = pathOf(field);
	const isReference = /^(context|facts|data)\./.test(value) && PATH.test(value);
	if (!value) throw fault(`The condition on ${field} has no value.`);
	if (Object.hasOwn(SIZES, operator)) {
		if (!isReference && !NUMBER.test(value))
			throw fault(`The condition on ${field} needs a plain number, such as 1000 or 49.5.`);
		return `${path} ${operator} ${isReference ? value : Number(value)}`;
	}
	if (!Object.hasOwn(TEXTS, operator)) throw fault(`The condition on ${field} has no operator.`);
	// As text, so that order 7781 is the same as "7781", and EUR as eur.
	const plain = (reference: string): string => `string(${reference}).trim().lowerAscii()`;
	const written = /^-?(0|[1-9]\d*)\.\d*0$/.test(value)
		? String(Number(value))
		: value.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
	const other = isReference ? plain(value) : JSON.stringify(written);
	return operator.includes('=')
		? `${plain(path)} ${operator} ${other}`
		: `${plain(path)}.${operator}(${other})`;
}

function numberIn(form: JsonObject, name: string, label: string): number | undefined {
	const text = lineIn(form, name);
	if (text && !NUMBER.test(text)) throw fault(`${label} must be a plain number, such as 1000.`);
	return text ? Number(text) : undefined;
}

/** Throws if a field cannot be read. The policy's own schema checks the rest. */
export function definitionIn(form: JsonObject, kind: ConsoleRule['kind']): JsonObject {
	const typed = (name: string): string | undefined => lineIn(form, name) || undefined;
	const rows = CONDITION_ROWS.filter((row) => typed(`field${row}`) ?? typed(`value${row}`));
	const conditions = rows.map((row) =>
		conditionOf(
			lineIn(form, `field${row}`),
			lineIn(form, `operator${row}`),
			lineIn(form, `value${row}`),
		),
	);
	const cel = typed('when');
	const when =
		[...conditions, ...(cel ? [conditions.length > 0 ? `(${cel})` : cel] : [])].join(' && ') ||
		undefined;
	const route = parseList(lineIn(form, 'route'));
	if (route.length === 0 || !typed('name')) throw fault('Fill in the name and the route.');
	const scope = {
		name: typed('name'),
		route: route.length === 1 ? route[0] : route,
		when,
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
