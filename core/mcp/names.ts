import { sha256 } from '../json';

export const CHECK_APPROVAL = 'check_approval';
export const SUBMIT_RESULT = 'submit_result';
export const ASK_USER = 'ask_user';
/** The tools that are not routes. No label can take their names. */
export const RESERVED_TOOLS = [CHECK_APPROVAL, SUBMIT_RESULT, ASK_USER];
/** Models allow 64 characters, and clients put the server's name in front. */
const LONGEST = 40;

/** The names that a route's tool can have, best first. The last is no other route's. */
export function toolNamesOf(route: string, label: string): string[] {
	// Not even a hyphen, which Hermes Agent reads as an underscore.
	const plain = (/[a-z]/.test(label) ? label : route).replace(/\W+/g, '_');
	const unique = `${plain.slice(0, LONGEST - 9)}_${sha256(route).slice(0, 8)}`;
	return plain.length <= LONGEST && !RESERVED_TOOLS.includes(plain) ? [plain, unique] : [unique];
}

/** Gives each route a name of its own. Of two with one label, the first keeps it. */
export function toolNamer(): (route: string, label: string) => string {
	const taken = new Set<string>();
	return (route, label) => {
		const [best, unique = best] = toolNamesOf(route, label);
		const name = taken.has(best) ? unique : best;
		taken.add(name);
		return name;
	};
}
