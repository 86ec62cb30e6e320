import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Browser } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];
export const REMEDY = `Put one of ${NAMES.join(', ')} on PATH.`;
export const executablePath = (process.env.PATH ?? '')
	.split(delimiter)
	.flatMap((folder) => NAMES.map((name) => join(folder, name)))
	.find((path) => existsSync(path));

export function launchChromium(): Promise<Browser> {
	if (!executablePath) throw new Error(REMEDY);
	// Only loopback resolves, so neither the browser nor a page reaches the internet.
	const args = ['--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
	return chromium.launch({ executablePath, args });
}
