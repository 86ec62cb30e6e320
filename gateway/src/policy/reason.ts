const BUILT_IN = [
	'catalog',
	'safety_level',
	'requires_approval',
	'unlisted',
	'outside',
	'repeat',
	'default',
] as const;

/** Why policy decided as it did: one of its own grounds, or a rule that the config names. */
type Reason = { kind: (typeof BUILT_IN)[number] | 'named_rule'; detail: string };

export function unlistedRule(route: string): string {
	return `unlisted: ${route}`;
}

/** The route has Allow rules, this one among them, and none fits the action. */
export function unfitRule(name: string): string {
	return `outside: ${name}`;
}

/**
 * Records keep only the text that people are shown as the `rule`, and nothing else reads that text.
 * A name in the config can have no colon and cannot be `default`, so it cannot pass for a ground.
 */
export function reasonInStoredRule(rule: string): Reason {
	const [start, detail = ''] = rule.split(': ');
	const isGround = detail !== '' || start === 'default' || start === 'requires_approval';
	const kind = isGround && BUILT_IN.find((known) => known === start);
	return kind ? { kind, detail } : { kind: 'named_rule', detail: rule };
}
