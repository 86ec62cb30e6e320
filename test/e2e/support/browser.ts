import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const CHROMIUM_NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

export function launchChromium() {
	const executablePath = process.env.PATH.split(delimiter)
		.flatMap((folder) => CHROMIUM_NAMES.map((name) => join(folder, name)))
		.find((path) => existsSync(path));
	if (!executablePath) throw new Error(`Put one of ${CHROMIUM_NAMES.join(', ')} on PATH.`);
	// Only loopback resolves, so neither the browser nor the editor reaches the internet.
	const args = ['--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
	return chromium.launch({ executablePath, args });
}

/** A page of the editor, signed in as the client is. */
export async function openEditor(browser, client, path) {
	const page = await browser.newPage({ viewport: { width: 1440, height: 1100 } });
	const [name, value] = client.cookie.split('=');
	await page.context().addCookies([{ name, value, url: client.url }]);
	await page.goto(client.url + path);
	return page;
}
