import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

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
	move(0, 0);
	return {
		env: {
			NODE_OPTIONS: `--require ${JSON.stringify(join(__dirname, 'movedClock.cjs'))}`,
			HERMES_TEST_CLOCK: file,
		},
		now: () => Date.now() + moved.wall,
		/** As if this much time had passed. */
		advance: (milliseconds) => move(milliseconds, milliseconds),
		/** As when the machine's time is corrected, forward or back: no time passes. */
		step: (milliseconds) => move(milliseconds, 0),
	};
}
