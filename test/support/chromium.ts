import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
const REMEDY = `Put one of ${NAMES.join(', ')} on PATH.`;
const executablePath = process.env.PATH.split(delimiter)
	.flatMap((folder) => NAMES.map((name) => join(folder, name)))
	.find((path) => existsSync(path));

export function launchChromium() {
	if (!executablePath) throw new Error(REMEDY);
	// Only loopback resolves, so neither the browser nor a page reaches the internet.
	const args = ['--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
	return chromium.launch({ executablePath, args });
}

/** Skips without Chromium, except in CI, where that is a failure. */
export function describeInChromium(name, tests) {
	if (executablePath || process.env.CI === 'true') return describe(name, tests);
	process.stderr.write(`Skipping "${name}": no Chromium. ${REMEDY}\n`);
	return describe.skip(name, tests);
}
