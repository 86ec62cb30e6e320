/** The path of a new invitation. The command cannot know a port that the system chose. */
export async function invite(gateway, name) {
	const { url } = JSON.parse(await gateway.cli('approvers', 'invite', '--name', name, '--json'));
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

export async function signIn(gateway, name) {
	const [person, link] = [visitor(gateway), await invite(gateway, name)];
	await person.get(link);
	await person.post(link);
	await person.get('/inbox');
	return person;
}

export async function stored(world, id) {
	return (await world.agent.get(`/v1/approvals/${id}`)).body;
}
