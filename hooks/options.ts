import type { IExecuteSingleFunctions } from 'n8n-workflow';
import type { HermesCredential } from '../core/credential';
import { HermesError } from '../core/error';
import { parseList } from '../core/patterns';
import type { Policy } from '../core/policy';
import { adapterRegistry, HermesActionRouter } from '../core/router';
import { compileCustomSchemas } from '../core/schema/custom';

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

export function readOptions(
	context: IExecuteSingleFunctions,
	credential: HermesCredential,
): Options {
	const given = context.getNodeParameter('advancedOptions', {}) as Partial<Options>;
	return {
		...given,
		timeoutSeconds: within(given.timeoutSeconds ?? credential.timeoutSeconds, 1, 600, 30),
		retryCount: within(given.retryCount, 0, 5, 2),
		concurrency: within(given.concurrency, 1, 64, 1),
	};
}

export function policyOf(options: Options, credential: HermesCredential): Policy | HermesError {
	const schemas = compileCustomSchemas(options.schemas ?? '');
	if (schemas instanceof HermesError) return schemas;
	return {
		approvalMode: credential.approvalMode,
		allowed: parseList(options.allowedActions ?? ''),
		blocked: parseList(options.blockedActions ?? ''),
		sensitive: parseList(options.sensitiveActions ?? ''),
		schemas,
		useBuiltInCatalog: options.useBuiltInCatalog !== false,
		router: new HermesActionRouter(adapterRegistry, parseList(options.extraServices ?? '')),
	};
}
