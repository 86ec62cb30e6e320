import { judge, type Rulebook } from '../../gateway/src/policy/judge';
import { policySchema } from '../../gateway/src/policy/schema';
import { interleave, millisecondsOf } from './measure';

const DECISIONS = 2000;
const EFFECTS = ['block', 'approve', 'allow'];

/** No rule matches, so every one is looked at. */
function trial(routeOf: (index: number) => string, amount: number | string): () => Promise<number> {
	const rules = Array.from({ length: 100 }, (_, index) => ({
		name: `rule-${index}`,
		route: routeOf(index),
		when: `data.amount > ${1000 + index} && environment == "production"`,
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
		data: { amount },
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
		'All on this route': trial(() => 'billing.refund', 20),
		'Spread over ten routes': trial(
			(index) => (index % 10 ? `other.route_${index % 10}` : 'billing.refund'),
			20,
		),
	};
	const times = await interleave(15, Object.values(trials));
	console.log('| 100 rules | µs a decision |\n|---|---|');
	for (const [index, name] of Object.keys(trials).entries()) {
		console.log(`| ${name} | ${((times[index] * 1000) / DECISIONS).toFixed(1)} |`);
	}
}
