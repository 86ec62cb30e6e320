import { isKnownPerson, nameIsTaken } from '../../flows/people/people';
import type { Gateway } from '../../flows/gateway';

export const AGAIN = ['--again', 'it is for the person who already has this name'] as const;

export type SamePersonFlags = { name: string; again?: boolean; json?: boolean };

/** Whether the name is somebody's already. A person must have said so, while a program is told in its JSON. */
export async function checkSamePerson(
	gateway: Gateway,
	{ name, again, json }: SamePersonFlags,
): Promise<boolean> {
	if (!(await isKnownPerson(gateway, name))) return false;
	if (!again && !json) throw nameIsTaken(name, 'add --again');
	console.error(`This opens the existing account of ${name}, with all of its rights.`);
	return true;
}
