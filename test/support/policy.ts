import { randomUUID } from 'node:crypto';
import { blocksIn, readPage } from './pages';

const samples = blocksIn('yaml', [readPage('docs/policy.md')]);
export const [MANUAL_POLICY, MANUAL_CASES] = samples.map(({ text }) => text);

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
