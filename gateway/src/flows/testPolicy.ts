import { z } from 'zod';
import { splitRoute } from '../../../core/catalog';
import { validationError } from '../../../core/schema';
import { loadYaml } from '../platform/config/load';
import { ENVIRONMENTS } from '../policy/caller';
import { judge, specsOf } from '../policy/judge';
import { effect } from '../policy/schema';
import type { Configured } from './gateway';
import { readRequest } from './readRequest';

const table = z
	.array(
		z.strictObject({
			name: z.string().optional(),
			route: z.string().regex(/.\../, 'must be a route, such as billing.refund'),
			data: z.record(z.string(), z.json()).default({}),
			requester: z.string().default('agent'),
			environment: z.enum(ENVIRONMENTS).optional(),
			requires_approval: z.boolean().optional(),
			expect: effect,
			rule: z.string().optional(),
		}),
		'must be a list of cases',
	)
	.min(1);

/** Judges each case of a YAML table, and says how it went. */
export function runCases(
	configured: Configured,
	file: string,
): Array<{ passed: boolean; line: string }> {
	return loadYaml(file, table).value.map(
		({ name, route, requester, environment, expect, rule, ...fields }, index) => {
			const action = readRequest(configured, { action: route, ...splitRoute(route), ...fields });
			const verdict = judge(configured, { name: requester, role: 'agent', environment }, action);
			const passed = verdict.effect === expect && (rule ?? verdict.rule) === verdict.rule;
			const wanted = passed ? '' : `, expected ${expect}${rule ? ` by ${rule}` : ''}`;
			const fault = validationError(
				specsOf(configured, route).flatMap((spec) => spec.validate(action.data, 'data')),
			);
			const note = fault ? ` (its schema would refuse it: ${fault.message})` : '';
			const title = name ?? `case ${index + 1}, ${route}`;
			return {
				passed,
				line: `${passed ? 'ok  ' : 'FAIL'} ${title}: ${verdict.effect} by ${verdict.rule}${wanted}${note}`,
			};
		},
	);
}
