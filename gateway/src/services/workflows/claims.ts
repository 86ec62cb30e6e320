import { HermesError } from '../../../../core/error';
import { matchesPattern, parseList } from '../../../../core/patterns';
import type { Claim } from '../../records/subscriptions';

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
