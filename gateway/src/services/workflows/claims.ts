import { HermesError, messageOf } from '../../../../core/error';
import { isExact, matchesPattern, parseList } from '../../../../core/patterns';
import { compileRouteSpec, type RouteSpec } from '../../../../core/routeSpec';
import { schemaIn } from '../../../../core/schema/pasted';
import type { Claim, ClaimDetails } from '../../records/subscriptions';

export function readPatterns(routes: string[]): string[] {
	const patterns = parseList(routes);
	const faulty = patterns.find((pattern) => /\s/.test(pattern) || !/\*|.\../.test(pattern));
	if (patterns.length > 0 && !faulty) return patterns;
	const fault = faulty ? `"${faulty}" is not a route.` : 'No route is named.';
	const message = `${fault} Write routes like gmail.send or gmail.*, with commas between them.`;
	throw new HermesError('VALIDATION_ERROR', message);
}

/** Whether some route fits both. Between two stars there is room for anything, so only the ends can clash. */
export function overlaps(one: string, other: string): boolean {
	if (isExact(one) || isExact(other))
		return matchesPattern(one, other) || matchesPattern(other, one);
	const [[head, tail], [otherHead, otherTail]] = [one, other].map((pattern) => [
		pattern.slice(0, pattern.indexOf('*')),
		pattern.slice(pattern.lastIndexOf('*') + 1),
	]);
	return (
		(head.startsWith(otherHead) || otherHead.startsWith(head)) &&
		(tail.endsWith(otherTail) || otherTail.endsWith(tail))
	);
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

/** A label could pass for another route's in a list, so a claim has none. */
function compileDetails({
	description,
	schema = {},
	read_only,
	needs_approval,
}: ClaimDetails): RouteSpec {
	const fields = Object.entries(schemaIn(schema)).filter(([key]) => key !== 'x-label');
	return compileRouteSpec('', {
		...Object.fromEntries(fields),
		...(description && { description }),
		...(needs_approval && { 'x-sensitive': true }),
		'x-read-only': read_only === true,
	});
}

export function checkDetails(details: ClaimDetails): void {
	try {
		compileDetails(details);
	} catch (error) {
		throw new HermesError(
			'INVALID_SCHEMA',
			`The schema of the fields is broken: ${messageOf(error)}`,
		);
	}
}

const MOST_COMPILED = 500;
const compiled = new Map<string, RouteSpec>();

/** What the claim says about one of its routes, if it says anything. */
export function claimedSpec({ details }: Claim, route: string): RouteSpec | undefined {
	if (!details) return undefined;
	const spec = compiled.get(details) ?? compileDetails(JSON.parse(details) as ClaimDetails);
	if (compiled.size >= MOST_COMPILED) compiled.clear();
	compiled.set(details, spec);
	return { ...spec, route, label: route };
}
