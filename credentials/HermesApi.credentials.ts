import type { IAuthenticate, Icon, ICredentialType, INodeProperties } from 'n8n-workflow';
import { headersOf, readCredential } from '../core/credential';
import { checkBaseUrl } from '../core/url';

// Not a secret, and people need to read it. Written inline, n8n's lint would mask it for its name.
const headerNameField: INodeProperties = {
	displayName: 'Header Name',
	name: 'apiKeyHeaderName',
	type: 'string',
	default: 'X-API-Key',
	displayOptions: { show: { authType: ['apiKeyHeader'] } },
};

export class HermesApi implements ICredentialType {
	name = 'hermesApi';

	displayName = 'Hermes API';

	icon: Icon = {
		light: 'file:../nodes/Hermes/hermes.svg',
		dark: 'file:../nodes/Hermes/hermes.dark.svg',
	};

	documentationUrl = 'https://docs.n8n.io/integrations/community-nodes/usage/';

	properties: INodeProperties[] = [
		{
			displayName: 'Base URL',
			name: 'baseUrl',
			type: 'string',
			required: true,
			default: '',
			placeholder: 'e.g. http://127.0.0.1:7700',
			description: 'Where n8n reaches the Hermes gateway or another Hermes API, without /v1',
		},
		{
			displayName: 'Allow HTTP',
			name: 'allowHttp',
			type: 'boolean',
			default: false,
			description:
				'Whether to allow unencrypted HTTP to another host, such as a container on a private network',
		},
		{
			displayName: 'Authentication',
			name: 'authType',
			type: 'options',
			options: [
				{ name: 'Bearer Token', value: 'bearerToken' },
				{ name: 'API Key Header', value: 'apiKeyHeader' },
				{ name: 'None', value: 'none' },
			],
			default: 'bearerToken',
		},
		{
			displayName: 'API Key',
			name: 'apiKey',
			type: 'string',
			typeOptions: { password: true },
			default: '',
			description: 'For the gateway, from: hermes-gateway keys create --name n8n --role agent',
			displayOptions: { hide: { authType: ['none'] } },
		},
		headerNameField,
		{
			displayName: 'Approval Mode',
			name: 'approvalMode',
			type: 'options',
			options: [
				{
					name: 'Require Approval for Sensitive Actions',
					value: 'require_approval_for_sensitive_actions',
					description:
						'Plain actions run; sensitive ones, such as sending email, wait for a person',
				},
				{
					name: 'Always Require Approval',
					value: 'always_require_approval',
					description: 'Every action waits for a person',
				},
				{
					name: 'Allow Safe Actions Only',
					value: 'allow_safe_actions_only',
					description: 'Plain actions run; all others are refused',
				},
				{
					name: 'Full Auto',
					value: 'full_auto_mode',
					description: 'Only actions that ask for approval wait. The API may still hold others.',
				},
			],
			default: 'require_approval_for_sensitive_actions',
		},
		{
			displayName: 'Environment',
			name: 'environment',
			type: 'options',
			options: [
				{ name: 'Production', value: 'production' },
				{ name: 'Staging', value: 'staging' },
				{ name: 'Development', value: 'development' },
			],
			default: 'production',
			description: 'Sent with each request as the X-Hermes-Environment header',
		},
		{
			displayName: 'Timeout (Seconds)',
			name: 'timeoutSeconds',
			type: 'number',
			typeOptions: { minValue: 1, maxValue: 600 },
			default: 30,
		},
	];

	// Every request of the nodes passes here, so this is what keeps a key off plain HTTP.
	authenticate: IAuthenticate = async (stored, request) => {
		const credential = readCredential(stored);
		const refusal = checkBaseUrl(credential.baseUrl, credential.allowHttp);
		if (refusal) throw refusal;
		const headers = { ...request.headers, ...headersOf(credential) };
		return { ...request, headers, disableFollowRedirect: true };
	};
}
