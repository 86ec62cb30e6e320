import { sha256 } from '../../../../core/json';
import { ASK_USER, SUBMIT_RESULT } from '../../flows/agentTasks/briefing';

export const CHECK_APPROVAL = 'check_approval';
/** The tools that are not routes. No label can take their names. */
const RESERVED = [CHECK_APPROVAL, SUBMIT_RESULT, ASK_USER];
/** Models allow 64 characters, and clients put the server's name in front. */
const LONGEST = 40;

/** Gives each route a name of its own. Of two with one label, the first keeps it. */
export function toolNamer(): (route: string, label: string) => string {
	const taken = new Set(RESERVED);
	return (route, label) => {
		// Not even a hyphen, which Hermes Agent reads as an underscore.
		const plain = (/[a-z]/.test(label) ? label : route).replace(/\W+/g, '_');
		const isFit = plain.length <= LONGEST && !taken.has(plain);
		const name = isFit ? plain : `${plain.slice(0, LONGEST - 9)}_${sha256(route).slice(0, 8)}`;
		taken.add(name);
		return name;
	};
}
