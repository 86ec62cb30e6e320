import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from './until';

// A gateway looks at the clock four times a second, and trusts no lease across a leap of seconds.
const STEP_MS = 1000;
const PAUSE_MS = 300;

/** A clock for the gateway processes that are given its `env`: replicas and commands share it. */
export function movableClock(folder) {
	const file = join(folder, 'clock.json');
	const moved = { wall: 0, monotonic: 0 };
	function move(wall, monotonic) {
		moved.wall += wall;
		moved.monotonic += monotonic;
		// Renamed into place, so that no process reads half of it.
		writeFileSync(`${file}.next`, JSON.stringify(moved));
		renameSync(`${file}.next`, file);
	}
	async function pass(milliseconds) {
		for (let passed = 0; passed < milliseconds; passed += STEP_MS) {
			move(STEP_MS, STEP_MS);
			await sleep(PAUSE_MS);
		}
	}
	move(0, 0);
	return {
		env: {
			NODE_OPTIONS: `--require ${JSON.stringify(join(__dirname, 'movedClock.cjs'))}`,
			HERMES_TEST_CLOCK: file,
		},
		now: () => Date.now() + moved.wall,
		/** As if this much time had passed. */
		advance: (milliseconds) => move(milliseconds, milliseconds),
		/** The same in small steps, each of which the gateways see. */
		pass,
		/** Lets time pass until `read` gives something truthy, as when a lease has to lapse. */
		until: (read) => until(async () => (await read()) || pass(STEP_MS)),
		/** As when the machine's time is corrected, forward or back: no time passes. */
		step: (milliseconds) => move(milliseconds, 0),
	};
}
