import { useGateway, write } from '../gateway/support/fixture';
import { rowsOf, runSql } from '../support/store';
import { invite, signIn, visitor } from './support';

const world = useGateway(undefined, { HERMES_PUBLIC_URL: 'https://example.com/hermes/' });

test('a link survives being opened, and signs in once', async () => {
	const link = await invite(world.gateway, 'Once');
	const people = [visitor(world.gateway), visitor(world.gateway)];
	for (const person of people) expect((await person.get(link)).status).toBe(200);
	expect((await people[0].get('/inbox')).status).toBe(401);
	expect((await visitor(world.gateway).post(link)).status).toBe(403);
	const replies = await Promise.all(people.map((person) => person.post(link)));
	expect(replies.map(({ status }) => status).sort()).toEqual([303, 410]);
	const { headers } = replies.find(({ status }) => status === 303);
	expect(headers.get('location')).toBe('/hermes/inbox');
	expect(headers.get('set-cookie').split('; ').slice(1).sort()).toEqual([
		'HttpOnly',
		'Max-Age=2592000',
		'Path=/hermes/inbox',
		'SameSite=Lax',
		'Secure',
	]);
});

test('pages keep the path prefix, allow no script and are not cached', async () => {
	await world.ask(write());
	const { html, headers } = await (await signIn(world.gateway, 'Prefix')).get('/inbox');
	const targets = [...html.matchAll(/(?:href|action)="(\/[^/"]*\/?[^/"]*)/g)].map(
		([, path]) => path,
	);
	expect(new Set(targets)).toEqual(new Set(['/hermes/inbox']));
	expect(headers.get('content-security-policy')).toBe(
		"default-src 'none';style-src 'self';frame-src 'self';form-action 'self';base-uri 'none';frame-ancestors 'none'",
	);
	expect(headers.get('cache-control')).toBe('no-store');
});

test('a visitor cannot tell a real request from a missing one, even with a key', async () => {
	const id = await world.ask(write());
	const headers = { authorization: `Bearer ${world.approver.key}` };
	const paths = ['', '/activity', `/approvals/${id}`, `/approvals/${id}/edit`, '/approvals/none'];
	const pages = await Promise.all(
		paths.map((path) => visitor(world.gateway).get(`/inbox${path}`, { headers })),
	);
	for (const page of pages) expect([page.status, page.html]).toEqual([401, pages[0].html]);
	expect(pages[0].html).toContain('approvers invite');
});

test('only hashes are stored, a link is no session, and both expire', async () => {
	const [person, link] = await Promise.all([
		signIn(world.gateway, 'Old'),
		invite(world.gateway, 'Old'),
	]);
	const [invitation, session] = [link.split('/').pop(), person.cookie.split('=')[1]];
	const rows = JSON.stringify(rowsOf(world.gateway, 'approver_tokens'));
	for (const token of [invitation, session]) expect(rows).not.toContain(token);
	const headers = { cookie: `hermes_session=${invitation}` };
	expect((await person.get('/inbox', { headers })).status).toBe(401);
	runSql(world.gateway, `UPDATE approver_tokens SET expires_at = ${Date.now()} WHERE name = 'Old'`);
	expect((await person.get('/inbox')).status).toBe(401);
	expect((await person.post(link)).status).toBe(410);
});

test('removing a person ends their sessions and links', async () => {
	const { gateway } = world;
	const [person, link] = await Promise.all([signIn(gateway, 'Leaver'), invite(gateway, 'Leaver')]);
	expect(JSON.parse(await gateway.cli('approvers', 'list', '--json'))).toContainEqual(
		expect.objectContaining({ name: 'Leaver', sessions: 1, open_invitations: 1 }),
	);
	await gateway.cli('approvers', 'remove', 'Leaver');
	expect([(await person.get('/inbox')).status, (await person.get(link)).status]).toEqual([
		401, 410,
	]);
	await expect(gateway.cli('approvers', 'remove', 'Leaver')).rejects.toThrow('No approver');
});

test('a form outlives a restart, and a cookie does not outlive signing out', async () => {
	const person = await signIn(world.gateway, 'Steady');
	const headers = { cookie: person.cookie };
	await world.gateway.stop();
	await world.gateway.start();
	expect((await person.post('/inbox/sign-out')).status).toBe(303);
	expect((await person.get('/inbox', { headers })).status).toBe(401);
});

test('sign-in is throttled', async () => {
	const statuses = [];
	for (let attempt = 0; attempt < 31; attempt++)
		statuses.push((await visitor(world.gateway).get(`/inbox/invitations/${attempt}`)).status);
	expect([statuses[0], statuses[30]]).toEqual([410, 429]);
});
