import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';

export const [MANUAL_POLICY, MANUAL_CASES] = [
	...readFileSync('docs/policy.md', 'utf8').matchAll(/```yaml\n([^]*?)```/g),
].map(([, sample]) => sample);

/** A config with the named route billing.refund, and by default the manual's policy. */
export const configFor = (api, policy = MANUAL_POLICY) => `${policy}
services:
  custom_api:
    apis: { billing: { base_url: "${api.url}" } }
    routes: { billing.refund: { api: billing, method: POST, path: /refunds } }
`;

export const refundOf = (amount, more = {}) => ({
	action: 'refund',
	target_service: 'billing',
	operation: 'refund',
	data: { amount, order: randomUUID() },
	...more,
});

/** The outcome and the rule that a result names. */
export const ruling = ({ status, result, error }) =>
	`${error?.code ?? status} ${error?.details.rule ?? result.policy_rule ?? result.rule}`;
