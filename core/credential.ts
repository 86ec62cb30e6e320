import type { ApprovalMode } from './policy';

/** The fields of the `hermesApi` credential. */
export type HermesCredential = {
	baseUrl: string;
	allowHttp: boolean;
	authType: 'bearerToken' | 'apiKeyHeader' | 'none';
	apiKey: string;
	apiKeyHeaderName: string;
	timeoutSeconds: number;
	approvalMode: ApprovalMode;
	environment: string;
};

const CREDENTIAL_DEFAULTS: HermesCredential = {
	baseUrl: '',
	allowHttp: false,
	authType: 'bearerToken',
	apiKey: '',
	apiKeyHeaderName: 'X-API-Key',
	timeoutSeconds: 30,
	approvalMode: 'require_approval_for_sensitive_actions',
	environment: 'production',
};

/** Fills blank fields, and drops the spaces that come along with a pasted value. */
export function readCredential(stored: object): HermesCredential {
	const given = Object.entries(stored)
		.map(([name, value]: [string, unknown]) => [
			name,
			typeof value === 'string' ? value.trim() : value,
		])
		.filter(([, value]) => value);
	return { ...CREDENTIAL_DEFAULTS, ...Object.fromEntries(given) };
}

export function headersOf({
	authType,
	apiKey,
	apiKeyHeaderName,
	environment,
}: HermesCredential): Record<string, string> {
	const auth = {
		bearerToken: { Authorization: `Bearer ${apiKey}` },
		apiKeyHeader: { [apiKeyHeaderName]: apiKey },
		none: {},
	};
	return { ...auth[authType], 'X-Hermes-Environment': environment };
}
