import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `read` gives something truthy, and returns it. */
export async function until(read, timeoutMs = 30_000) {
	for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(50)) {
		const value = await read();
		if (value) return value;
	}
	throw new Error(`Still waiting after ${timeoutMs} ms for ${read}`);
}
