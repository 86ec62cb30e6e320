import { z } from 'zod';

export const ROLES = ['agent', 'approver', 'worker'] as const;
export type Role = (typeof ROLES)[number];
export const ENVIRONMENTS = ['production', 'staging', 'development'] as const;

/** Records belong to the name, so a new key with the same name takes over from an old one. */
export type Caller = { name: string; role: Role; environment?: string | null };

/** The key's, never the request's. */
export function environmentOf(caller: Caller): string {
	return caller.environment ?? 'production';
}

export const environmentName = z.enum(ENVIRONMENTS, `must be one of ${ENVIRONMENTS.join(', ')}`);

export const NAME_RULE = 'A name has 1 to 100 visible characters.';

export function isUsableName(name: string): boolean {
	return /^\P{C}{1,100}$/u.test(name);
}
