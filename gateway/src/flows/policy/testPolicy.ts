import { z } from 'zod';
import { splitRoute } from '../../../../core/catalog';
import { validationError } from '../../../../core/schema';
import { currentDate } from '../../platform/clock';
import { loadYaml } from '../../platform/config/load';
import { ENVIRONMENTS } from '../../policy/caller';
import { judge, specsOf } from '../../policy/judge';
import { effect } from '../../policy/schema';
import type { Configured } from '../gateway';
import { readRequest } from '../actions/readRequest';

const table = z
	.array(
		z.strictObject({
			name: z.string().optional(),
			route: z.string().regex(/.\../, 'must be a route, such as billing.refund'),
			data: z.record(z.string(), z.json()).default({}),
			context: z.record(z.string(), z.json()).optional(),
			facts: z.record(z.string(), z.json()).default({}),
			now: z.iso
				.datetime({ offset: true, message: 'must be a time such as 2027-03-02T09:00:00Z' })
				.optional(),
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
		(
			{ name, route, requester, environment, context, facts, now, expect, rule, ...fields },
			index,
		) => {
			const action = readRequest(
				configured,
				{ action: route, ...splitRoute(route), ...fields },
				context,
			);
			const verdict = judge(configured, {
				caller: { name: requester, role: 'agent', environment },
				action,
				facts,
				now: now ? new Date(now) : currentDate(),
			});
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
