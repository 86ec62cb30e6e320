import { HermesError } from '../../../core/error';
import { matchesPattern, parseList } from '../../../core/patterns';
import { LIVE_SUBSCRIPTIONS, type Subscription } from '../events/subscriptions';
import { remembered, type Reader } from '../store/database';

/** A claim is a worker's subscription, with route patterns in place of event types. */
export type Claim = Subscription & { patterns: string[] };

const LIVE_CLAIMS = `${LIVE_SUBSCRIPTIONS} AND role = 'worker' ORDER BY id DESC`;

export function readPatterns(routes: string[]): string[] {
	const patterns = parseList(routes);
	const faulty = patterns.find((pattern) => /\s/.test(pattern) || !/\*|.\../.test(pattern));
	if (patterns.length > 0 && !faulty) return patterns;
	const fault = faulty ? `"${faulty}" is not a route.` : 'No route is named.';
	const message = `${fault} Write routes like gmail.send or gmail.*, with commas between them.`;
	throw new HermesError('VALIDATION_ERROR', message);
}

export function isExact(pattern: string): boolean {
	return !pattern.includes('*');
}

/** Newest first. */
export async function liveClaims(reader: Reader): Promise<Claim[]> {
	const rows = await remembered<Subscription>(reader, LIVE_CLAIMS);
	return rows.map((row) => ({ ...row, patterns: JSON.parse(row.events) as string[] }));
}

function specificity(pattern: string): number {
	return isExact(pattern) ? Infinity : pattern.replaceAll('*', '').length;
}

/** The most specific claim on the route, and of equals the first. */
export function winningClaim(claims: Claim[], route: string): Claim | undefined {
	let best: { claim?: Claim; rank: number } = { rank: -1 };
	for (const claim of claims) {
		for (const pattern of claim.patterns.filter((given) => matchesPattern(given, route))) {
			const rank = specificity(pattern);
			if (rank > best.rank) best = { claim, rank };
		}
	}
	return best.claim;
}
