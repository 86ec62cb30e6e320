import { judge, type Rulebook } from '../../gateway/src/policy/judge';
import { policySchema } from '../../gateway/src/policy/schema';
import { interleave, millisecondsOf } from './measure';

const DECISIONS = 2000;
const EFFECTS = ['block', 'approve', 'allow'];

/** No rule matches, so every one is looked at. */
function trial(routeOf: (index: number) => string, isCel = false): () => Promise<number> {
	const rules = Array.from({ length: 100 }, (_, index) => ({
		name: `rule-${index}`,
		route: routeOf(index),
		...(isCel
			? { when: `data.amount > ${1000 + index} && environment == "production"` }
			: {
					conditions: [
						{ field: 'amount', operator: 'isMoreThan', value: 1000 + index },
						{ field: 'environment', operator: 'is', value: 'production' },
					],
				}),
		effect: EFFECTS[index % EFFECTS.length],
	}));
	const rulebook: Rulebook = {
		config: { policy: policySchema.parse({ rules }) },
		handlers: new Map(),
	};
	const action = {
		action: 'refund',
		target_service: 'billing',
		operation: 'refund',
		data: { amount: 20 },
	};
	return () =>
		millisecondsOf(() => {
			for (let count = 0; count < DECISIONS; count++)
				judge(rulebook, {
					caller: { name: 'bench', role: 'agent' },
					action,
					form: { data: action.data },
					facts: {},
					now: new Date(),
				});
		});
}

export async function benchPolicy(): Promise<void> {
	const trials = {
		'All on this route': trial(() => 'billing.refund'),
		'All on this route, in CEL': trial(() => 'billing.refund', true),
		'Spread over ten routes': trial((index) =>
			index % 10 ? `other.route_${index % 10}` : 'billing.refund',
		),
	};
	const times = await interleave(15, Object.values(trials));
	console.log('| 100 rules | µs a decision |\n|---|---|');
	for (const [index, name] of Object.keys(trials).entries()) {
		console.log(`| ${name} | ${((times[index] * 1000) / DECISIONS).toFixed(1)} |`);
	}
}
