import { parse, stringify } from 'yaml';
import { task, useGateway } from '../gateway/support/fixture';
import { rowsOf } from '../support/gateway';
import { signIn } from './support';

const SECRET = 'from-the-environment-41c7';
const staging = useGateway(() => ({ policy: { default: 'approve' } }));
const production = useGateway(
	() => ({
		policy: {
			default: 'approve',
			rules: [{ name: 'In the config', route: 'reports.*', effect: 'block' }],
		},
	}),
	{ SECRET },
);
let tester, admin;
beforeAll(async () => {
	[tester, admin] = await Promise.all(
		[staging, production].map(({ gateway }) => signIn(gateway, 'Boss', '--admin')),
	);
});

function preview(person, content, field = 'file') {
	const body = new FormData();
	body.set('_csrf', person.csrf);
	body.set(field, field === 'file' ? new File([content], 'rules.yaml') : content);
	return person.get('/inbox/rules/upload', { method: 'POST', body });
}
const hiddenIn = ({ html }) =>
	Object.fromEntries(
		[...html.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)].map(([, ...pair]) => pair),
	);
const save = (person, page) => person.post('/inbox/rules/upload/save', hiddenIn(page));
async function upload(person, content) {
	const page = await preview(person, content);
	expect([page.status, (await save(person, page)).status]).toEqual([200, 303]);
	return page.html;
}
const download = async (person) => (await person.get('/inbox/rules/download')).html;
const stored = () => rowsOf(production.gateway, 'console_rules');
const fileOf = (...rules) => stringify({ policy: { rules } });
const block = (name, more) => ({ name, route: 'tasks.create', effect: 'block', ...more });

test('a download gives the same decisions on a second gateway, and a second upload changes nothing', async () => {
	await tester.post('/inbox/people', { name: 'Ana', groups: 'finance' });
	const when = (operator1, value1, field1 = 'title') => ({ field1, operator1, value1 });
	for (const form of [
		block('Phone', when('is', '+15550100123')),
		block('Literal', { ...when('is', '${SECRET}'), message: 'No ${SECRET}' }),
		{ name: 'Reads', route: 'tasks.list', effect: 'allow' },
		{
			name: 'Large',
			route: 'shop.pay',
			effect: 'approve',
			approvers: 'finance',
			...when('isMoreThan', '50,5', 'amount'),
		},
		{
			kind: 'limit',
			name: 'None',
			route: 'tasks.create',
			per: '1d',
			count: '0',
			when_exceeded: 'block',
			...when('is', 'limited'),
		},
		{
			kind: 'repeat',
			name: 'Once',
			route: 'shop.pay',
			same: 'invoice',
			within: 'forever',
			effect: 'block',
		},
	])
		expect([form.name, (await tester.post('/inbox/rules', form)).status]).toEqual([form.name, 303]);
	const file = await download(tester);
	expect(parse(file).policy.groups).toEqual({ finance: ['ana'] });
	expect(await upload(tester, file)).toContain('0 added, 0 changed, 0 removed, 6 the same');
	const first = await upload(admin, file);
	expect(first).toContain('6 added, 0 changed, 0 removed');
	expect(first).toContain('Ask ana about shop.pay');
	for (const { agent } of [staging, production]) {
		const codes = [];
		for (const title of ['+15550100123', '${SECRET}', SECRET, 'limited'])
			codes.push((await agent.execute(task({ title }))).body.error.code);
		expect(codes).toEqual([
			'BLOCKED_ACTION',
			'BLOCKED_ACTION',
			'APPROVAL_REQUIRED',
			'LIMIT_EXCEEDED',
		]);
	}
	const before = stored();
	expect(await upload(admin, file)).toContain('Nothing would change');
	expect(stored()).toEqual(before);
	expect(first + JSON.stringify(before)).not.toContain(SECRET);
	for (const { id } of before)
		expect((await admin.get(`/inbox/rules/edit?id=${id}`)).status).toBe(200);
});

test('the preview names what is added, changed and removed, judges the past, and saves nothing', async () => {
	await upload(admin, fileOf(block('Goes', { route: 'a.b' }), block('Moves', { route: 'a.c' })));
	await production.agent.execute(task());
	const before = stored();
	const page = await preview(
		admin,
		fileOf(block('Moves'), block('Comes', { route: 'a.d' })),
		'text',
	);
	expect(page.html.replace(/<[^>]+>/g, '')).toMatch(
		/Changed Moves[^]*Added Comes[^]*Removed Goes[^]*wait for a person would be blocked/,
	);
	expect(stored()).toEqual(before);
	const taps = await Promise.all([1, 2, 3].map(() => save(admin, page)));
	expect(taps.map(({ status }) => status)).toEqual([303, 303, 303]);
	expect(parse(await download(admin)).policy.rules.map(({ name }) => name)).toEqual([
		'Moves',
		'Comes',
	]);
});

test('a rule that was added since the preview is not removed unseen', async () => {
	const page = await preview(admin, fileOf(block('Only')));
	await admin.post('/inbox/rules', block('Meanwhile'));
	const before = stored();
	const again = await save(admin, page);
	expect([again.status, again.html.includes('Meanwhile'), stored()]).toEqual([409, true, before]);
});

describe('files as people save them', () => {
	const text = `policy:\n  rules:\n    - name: Größe\n      route: a.b\n      effect: block\n  repeats:\n    - { route: a.b, effect: block }\n`;
	const utf16 = () => Buffer.from(`\ufeff${text}`, 'utf16le');
	beforeAll(() => upload(admin, text));

	test.each([
		['a BOM', `\ufeff${text}`],
		['CRLF', text.replaceAll('\n', '\r\n')],
		['UTF-16', utf16()],
		['UTF-16, big-endian', utf16().swap16()],
	])('%s reads the same', async (_, content) =>
		expect((await preview(admin, content)).html).toContain(
			'0 added, 0 changed, 0 removed, 2 the same',
		),
	);

	test('of a whole config, the rest is named and not read', async () => {
		const { html } = await preview(
			admin,
			`${text}  default: block\nmetrics:\n  token: \${SECRET}\${UNSET}\n`,
		);
		expect(html).toContain('2 the same');
		expect(html).toContain('policy.default, metrics.');
		expect(html).not.toContain(SECRET);
	});

	test.each([
		['is empty', ''],
		['with rules, limits or repeats below it', '# Nothing\n'],
		['policy: is missing', 'time_zone: UTC\n'],
		['not a text file in UTF-8', Buffer.from(text, 'latin1')],
		['Line 2: policy.rule: unknown key', text.replace('rules', 'rule')],
		['Line 8: limits: unknown key', `${text}limits: []\n`],
		['policy.rules.0.efect: unknown key', text.replace('effect', 'efect')],
		['Line 8: Map keys must be unique', text + text],
		['multiple documents', `${text}---\n${text}`],
		['two entries named', fileOf(block('One'), block('one'))],
		['already, in the config file', fileOf(block('Fine'), block('In the config'))],
		['never fills in', fileOf(block('Env', { when: 'data.title == "${SECRET}"' }))],
		[
			'slack, which is not set up',
			fileOf(block('Told', { effect: 'approve', notify: { slack: '#a' } })),
		],
		['left some rules out', `${text}# Leave this on the Rules page, since\n`],
	])('a refusal says “%s”, and saves nothing', async (cause, content) => {
		const before = stored();
		const { status, html } = await preview(admin, content);
		expect([status, /role="alert">(.*)/.exec(html)?.[1]]).toEqual([
			422,
			expect.stringContaining(cause),
		]);
		const encoded = Buffer.from(content).toString('base64url');
		await admin.post('/inbox/rules/upload/save', { encoded });
		expect(stored()).toEqual(before);
	});
});

test('the form does not edit what it would change by showing it', async () => {
	const limit = {
		name: 'Product',
		route: 'a.b',
		per: '1d',
		sum: { of: 'data.price * 2.0', max: 5 },
	};
	await upload(admin, stringify({ policy: { limits: [limit] } }));
	const { id } = stored().find(({ in_force }) => in_force);
	expect((await admin.get(`/inbox/rules/edit?id=${id}`)).html).toContain(
		'more than the form can show',
	);
});
