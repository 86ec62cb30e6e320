import { randomBytes, randomUUID } from 'node:crypto';
import { now } from './clock';

let lastTick = 0;

function timePart(prefix: string, tick: number): string {
	return `${prefix}_${tick.toString(16).padStart(14, '0')}`;
}

/** Every id made before the time sorts before this. */
export function firstIdAt(prefix: string, time: number): string {
	return timePart(prefix, Math.max(0, Math.floor(time)) * 1000);
}

export const timeOfId = (id: string): number => Math.floor(parseInt(id.slice(4, 18), 16) / 1000);

/** Ids sort by the time they were made, so lists page by id and indexes grow at their end. */
export function newId(prefix: string): string {
	lastTick = Math.max(now() * 1000, lastTick + 1);
	return timePart(prefix, lastTick) + randomUUID().slice(-12);
}

export function newSecret(prefix: string): string {
	return `${prefix}_${randomBytes(32).toString('base64url')}`;
}
