import { z } from 'zod';
import { splitRoute } from '../../../../core/catalog';
import { currentDate } from '../../platform/clock';
import { loadYaml } from '../../platform/config/load';
import { ENVIRONMENTS } from '../../policy/caller';
import { effect } from '../../policy/schema';
import type { Configured } from '../gateway';
import { decide } from '../actions/decide';
import { actionIn } from '../actions/read';
import { rulingOf, simulated } from './simulate';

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
			const action = actionIn(
				configured,
				{ action: route, ...splitRoute(route), ...fields },
				context,
			);
			const caller = { name: requester, role: 'agent', environment } as const;
			const at = now ? new Date(now) : currentDate();
			const decision = decide(configured, simulated(configured, caller, action, facts, at));
			const verdict = rulingOf(decision);
			const passed = verdict.effect === expect && (rule ?? verdict.rule) === verdict.rule;
			const wanted = passed ? '' : `, expected ${expect}${rule ? ` by ${rule}` : ''}`;
			const isFaulty = decision.kind === 'refuse' && verdict.effect !== 'block';
			const note = isFaulty ? ` (its schema would refuse it: ${decision.error.message})` : '';
			const title = name ?? `case ${index + 1}, ${route}`;
			return {
				passed,
				line: `${passed ? 'ok  ' : 'FAIL'} ${title}: ${verdict.effect} by ${verdict.rule}${wanted}${note}`,
			};
		},
	);
}
