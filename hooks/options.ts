import {
	validateFieldType,
	type AssignmentCollectionValue,
	type FieldType,
	type IExecuteSingleFunctions,
} from 'n8n-workflow';
import type { HermesCredential } from '../core/credential';
import type { JsonObject } from '../core/json';

export type LogLevel = 'error' | 'warn' | 'info' | 'debug';

export type Options = {
	allowedActions?: string;
	blockedActions?: string;
	sensitiveActions?: string;
	extraServices?: string;
	schemas?: string | object;
	useBuiltInCatalog?: boolean;
	localOnly?: boolean;
	idempotencyKey?: string | number;
	correlationId?: string | number;
	includeRawResponse?: boolean;
	includeAgentPrompt?: boolean;
	includeInput?: boolean;
	logLevel?: LogLevel;
	timeoutSeconds: number;
	retryCount: number;
	concurrency: number;
};

// The panel enforces these ranges, but an expression or an imported workflow does not.
function within(value: unknown, min: number, max: number, otherwise: number): number {
	const number = Number.parseInt(String(value), 10);
	return Math.min(max, Math.max(min, Number.isNaN(number) ? otherwise : number));
}

export function readOptions(n8n: IExecuteSingleFunctions, credential: HermesCredential): Options {
	const given = n8n.getNodeParameter('advancedOptions', {}) as Partial<Options>;
	return {
		...given,
		timeoutSeconds: within(given.timeoutSeconds ?? credential.timeoutSeconds, 1, 600, 30),
		retryCount: within(given.retryCount, 0, 5, 2),
		concurrency: within(given.concurrency, 1, 64, 1),
	};
}

/** Rows of name, type and value as an object, or what is wrong with one of them. */
export function readAssignments(parameter: unknown): JsonObject | string {
	const { assignments = [] } = parameter as Partial<AssignmentCollectionValue>;
	const entries: Array<[string, unknown]> = [];
	for (const { name, value, type = 'string' } of assignments) {
		// Left out, so that a rule cannot find two missing customers equal.
		if (!name?.trim() || value === undefined || value === null || value === '') continue;
		const typed = validateFieldType(name, value, type as FieldType, { parseStrings: true });
		if (!typed.valid) return typed.errorMessage;
		entries.push([name.trim(), typed.newValue]);
	}
	return Object.fromEntries(entries) as JsonObject;
}

/** A parameter as text. An expression can give any other value, which is written as JSON. */
export function textParameter(n8n: IExecuteSingleFunctions, name: string): string {
	const value = n8n.getNodeParameter(name, '') ?? '';
	return typeof value === 'string' ? value : JSON.stringify(value);
}
