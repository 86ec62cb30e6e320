import { z } from 'zod';

export const ROLES = ['agent', 'approver', 'worker'] as const;
export type Role = (typeof ROLES)[number];
export const ENVIRONMENTS = ['production', 'staging', 'development'] as const;

export type Caller = {
	/**
	 * Records belong to it, so a new key with the same name takes over from an old one. An approver's
	 * is a person's name. Any other key's comes from `ownerOf`, and is shown through `plainName`.
	 */
	name: string;
	role: Role;
	environment?: string | null;
	/** The request came from another machine, or through a proxy. */
	isRemote?: boolean;
};

type InEnvironment = Pick<Caller, 'environment'>;

/** The environment comes from the key, never from the request. */
export function environmentOf({ environment }: InEnvironment): string {
	return environment ?? 'production';
}

/**
 * The name under which a key's records are stored. Outside production it ends in a tab, which no
 * name can hold, and the environment. So no search by owner can find another environment's records.
 */
export function ownerOf(key: Pick<Caller, 'name'> & InEnvironment): string {
	const [name, environment] = [plainName(key.name), environmentOf(key)];
	return environment === 'production' ? name : `${name}\t${environment}`;
}

/** An owner's name as people and rules know it. */
export function plainName(owner: string): string {
	return owner.split('\t')[0];
}

export function environmentOfOwner(owner: string): string {
	return owner.split('\t')[1] ?? 'production';
}

export const environmentName = z.enum(ENVIRONMENTS, `must be one of ${ENVIRONMENTS.join(', ')}`);

export const NAME_RULE = 'A name has 1 to 100 visible characters.';

export function isUsableName(name: string): boolean {
	return /^\P{C}{1,100}$/u.test(name);
}
