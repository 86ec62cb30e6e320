import { signIn } from '../../inbox/support';
import { MANUAL_POLICY, refundOf } from '../../support/policy';
import { usePoliced } from '../support/policed';

const world = usePoliced();
let finance, controller, support;
beforeAll(async () => {
	const names = ['finance-lead', 'Controller', 'support-lead'];
	[finance, controller, support] = await Promise.all(
		names.map((name) => world.gateway.client(name, 'approver')),
	);
});
beforeEach(() => world.usePolicy(MANUAL_POLICY.split('  limits:')[0]));
const approve = async (person, id, more) => {
	const { body } = await person.decide(id, 'approve', more);
	return body.error?.code ?? body.status;
};

test('two different listed people must approve', async () => {
	const action = refundOf(6000);
	const id = await world.ask(action);

	expect(await approve(world.gateway.approver, id)).toBe('FORBIDDEN');
	expect([await approve(finance, id), await approve(finance, id)]).toEqual([
		'pending',
		'ALREADY_DECIDED',
	]);
	expect(await world.run(action)).toBe('APPROVAL_REQUIRED big-refunds');
	expect((await finance.get(`/v1/approvals/${id}`)).body.still_needs).toEqual([
		{ rule: 'big-refunds', approvals: 1, from: ['controller', 'support-lead'] },
	]);
	expect(await approve(controller, id)).toBe('approved');
	expect(await world.run(action)).toBe('completed big-refunds');
});

test('one rejection decides', async () => {
	const id = await world.ask(refundOf(6000));
	await approve(finance, id);
	expect((await support.decide(id, 'reject')).body.status).toBe('rejected');
});

test('an edit starts the count again, even one below the threshold', async () => {
	const action = refundOf(6000);
	const id = await world.ask(action);
	await approve(finance, id);

	expect(await approve(controller, id, { data: { amount: 4000 } })).toBe('pending');
	expect(await approve(finance, id)).toBe('approved');
	await world.run(action);
	expect(world.api.requests).toMatchObject([{ body: { amount: 4000 } }]);
});

test('an edit above the threshold needs the quorum', async () => {
	const id = await world.ask(refundOf(100));
	expect(await approve(world.gateway.approver, id, { data: { amount: 9000 } })).toBe('pending');
	expect([await approve(finance, id), await approve(support, id)]).toEqual(['pending', 'approved']);
});

test('an approval does not cover a quorum that was asked for later', async () => {
	const action = refundOf(100);
	await approve(finance, await world.ask(action));
	await world.usePolicy(MANUAL_POLICY.replace('value: 5000', 'value: 99'));
	expect(await world.run(action)).toBe('APPROVAL_REQUIRED big-refunds');
});

test('the inbox names the rule, and takes no approval of a page that an edit has outdated', async () => {
	const id = await world.ask(refundOf(6000));
	const person = await signIn(world.gateway, 'support-lead');
	const { html } = await person.get(`/inbox/approvals/${id}`);
	expect(html).toMatch(/Rule: big-refunds[^]*2 approvals from/);
	await approve(finance, id, { data: { amount: 9999 } });

	const [, field, seen] = /name="(seen-\w+)" value="(\w+)"/.exec(html);
	expect((await person.decide(id, 'approve', { [field]: seen })).html).toContain(
		'edited this since',
	);
	expect((await finance.get(`/v1/approvals/${id}`)).body.approved_by).toEqual(['finance-lead']);
});

test('a vote can be taken back while the request waits, and only by its voter', async () => {
	const id = await world.ask(refundOf(6000));
	const takeBack = async (person) => (await person.post(`/v1/approvals/${id}/take-back`, {})).body;
	await approve(finance, id);
	expect((await takeBack(world.gateway.agent)).error.code).toBe('FORBIDDEN');
	expect((await takeBack(support)).still_needs[0].approvals).toBe(1);
	expect((await takeBack(finance)).still_needs[0].approvals).toBe(2);

	const person = await signIn(world.gateway, 'Controller', '--again');
	await person.decide(id, 'approve');
	expect((await person.get(`/inbox/approvals/${id}`)).html).toContain('Take back my approval');
	const tap = async () => (await person.post('/inbox/take-back', { id })).status;
	expect(await Promise.all([tap(), tap()])).toEqual([303, 303]);
	await approve(support, id);
	await world.gateway.cli('approvals', 'take-back', id, '--as', 'Support-Lead');
	expect((await person.get('/inbox/audit')).html).toContain('vote_withdrawn');

	expect([await approve(support, id), await approve(finance, id)]).toEqual(['pending', 'approved']);
	expect((await takeBack(finance)).error.message).toMatch(/too late.*still withdraw/);
});
