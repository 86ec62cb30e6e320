import axe from 'axe-core';
import { join } from 'node:path';
import { root } from '../../scripts/lib/paths';

/** The path of a new invitation. The command cannot know a port that the system chose. */
export async function invite(gateway, name, ...flags) {
	const { url } = JSON.parse(
		await gateway.cli('approvers', 'invite', '--name', name, '--json', ...flags),
	);
	return url.slice(url.indexOf('/inbox/'));
}

/** Keeps the cookie and the last form token as a browser would, and follows no redirect. */
export function visitor(gateway) {
	const call = async (path, options = {}) => {
		const headers = { cookie: self.cookie, ...options.headers };
		const response = await fetch(gateway.url + path, { ...options, headers, redirect: 'manual' });
		const html = await response.text();
		self.cookie = response.headers.get('set-cookie')?.split(';')[0] ?? self.cookie;
		self.csrf = /name="_csrf" value="([^"]+)"/.exec(html)?.[1] ?? self.csrf;
		return { status: response.status, headers: response.headers, html };
	};
	const self = {
		cookie: '',
		csrf: '',
		get: call,
		post(path, form = {}) {
			const pairs = Object.entries({ _csrf: self.csrf, ...form }).flatMap(([name, values]) =>
				[values].flat().map((value) => [name, value]),
			);
			return call(path, { method: 'POST', body: new URLSearchParams(pairs) });
		},
		decide: (id, decision, more) => self.post('/inbox/decisions', { id, decision, ...more }),
	};
	return self;
}

export async function signIn(gateway, name, ...flags) {
	const [person, link] = [visitor(gateway), await invite(gateway, name, ...flags)];
	await person.get(link);
	await person.post(link);
	await person.get('/inbox');
	return person;
}

/** Skips the moment in which a new button takes no tap. Gives a function that brings it back. */
export async function hurry(page) {
	const session = await page.context().newCDPSession(page);
	const setRate = (playbackRate) => session.send('Animation.setPlaybackRate', { playbackRate });
	await session.send('Animation.enable');
	await setRate(1000);
	return () => setRate(1);
}

/** A page in a real browser, signed in under the name. */
export async function browserFor(browser, gateway, name, { link, ...options } = {}) {
	const page = await browser.newPage({ viewport: { width: 390, height: 800 }, ...options });
	const inRealTime = await hurry(page);
	page.setDefaultTimeout(15_000);
	await page.goto(link ?? gateway.url + (await invite(gateway, name)));
	await page.getByRole('button', { name: 'Sign in on this device' }).click();
	return Object.assign(page, {
		inRealTime,
		open: (path) => page.goto(`${gateway.url}/inbox${path}`),
		push: (label) =>
			page
				.getByRole('button', { name: label, exact: true })
				.filter({ visible: true })
				.first()
				.click(),
		field: (label) => page.getByLabel(label, { exact: true }),
		shown: (selector = 'main') => page.locator(selector).innerText(),
	});
}

/** Saves the page as a phone and a desktop show it, in both themes, and gives axe's serious findings. */
export async function inspect(page, name) {
	const folder = join(root, 'test-results', 'inbox');
	const findings = [];
	const size = page.viewportSize();
	await page.evaluate(axe.source);
	for (const [device, width] of [
		['phone', 390],
		['desktop', 1280],
	]) {
		await page.setViewportSize({ width, height: 900 });
		if ((await page.evaluate('document.documentElement.scrollWidth')) > width)
			findings.push(`too wide for a ${device}`);
		for (const colorScheme of ['dark', 'light']) {
			await page.emulateMedia({ colorScheme });
			await page.screenshot({ path: join(folder, `${name}-${device}-${colorScheme}.png`) });
			if (device === 'desktop') continue;
			const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"] })');
			findings.push(
				...violations
					.filter(({ impact }) => ['serious', 'critical'].includes(impact))
					.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
			);
		}
	}
	await page.setViewportSize(size);
	return findings;
}

export async function stored(world, id) {
	return (await world.agent.get(`/v1/approvals/${id}`)).body;
}
