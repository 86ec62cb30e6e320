import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startGateway } from '../../support/gateway';
import { until } from '../../support/until';
import { task, verdict } from '../support/fixture';

const rule = (when) =>
	`policy:\n  rules:\n    - name: no tasks\n      route: tasks.create\n      effect: block\n      when: ${when}\n`;
const limit = (per) => `policy:\n  limits:\n    - {name: few, route: "*", count: 9, per: ${per}}`;

let gateway;
beforeAll(async () => (gateway = await startGateway(rule('has(data.title)'))));
afterAll(() => gateway.close());

/** The faults that the gateway logs, or "reloaded". */
async function reload(config) {
	gateway.log = '';
	gateway.writeConfig(config);
	gateway.child.kill('SIGHUP');
	const [line] = await until(() => /^.*The config was.*\n/m.exec(gateway.log));
	return JSON.parse(line).faults ?? 'reloaded';
}

test.each(['', ' \r\n\n', '# Being rewritten\n', '---\n'])(
	'a reload of %j keeps the old policy',
	async (config) => {
		expect(await reload(config)).toContain('hermes.yaml is empty');
		expect(gateway.log).toContain('the old one stays in force');
		expect(verdict(await gateway.agent.execute(task()))[2]).toBe('BLOCKED_ACTION');
	},
);

test.each([
	'!has(data.payout_account) && data.amount <= 50',
	'! has(data.payout_account)',
	'! "has(data.payout_account)"',
	'!!has(data.a) && has(data.b)',
	'!!str has(data.a)',
	'&&has(data.a) has(data.b)',
	'&& has(data.b)',
	'*.amount',
	'data.title == "order #1"',
	'"a" in data.tags',
	'has(data.a) ? true : false',
	'',
])('the unquoted condition %j is refused, with its line', async (when) => {
	expect(await reload(rule(when))).toMatch(/hermes.yaml line 6: .* in quotes/s);
});

test.each([
	[
		'policy: {rules: [{name: a, route: "*", effect: block, when: data.l.exists(x, x > 1)}]}',
		/line 1: .*ends the value at the ",".*put it in quotes/s,
	],
	[rule('""'), /line 6: .*is not usable CEL/],
	[rule('>\n        has(data.a) // ours\n        && has(data.b)'), /line 6: .*hide the next one/],
	[
		'metrics:\n  token: !hunter2hunter2 hunter2hunter2hunter2',
		/^(?!.*hunter2).*line 2: .*quotes$/s,
	],
	[limit('1M'), /line 3: policy.limits.0.per: .*1m.*30d$/],
	[limit('1 month'), /line 3: policy.limits.0.per: .*1m.*30d$/],
	['approvals:\n  expire_after: 6 M', /line 2: approvals.expire_after: .*1m.*30d$/],
])('%j is refused', async (config, fault) => {
	expect(await reload(config)).toMatch(fault);
});

test.each([
	rule("'!has(data.a) && data.amount <= 50'"),
	rule('data.amount <= 50 && !has(data.a) # small ones'),
	rule('&small data.amount <= 50') + '    - {name: b, route: "*", effect: allow, when: *small}',
	rule('|\n        has(data.a) // ours\n        && has(data.b)'),
	rule('>\n        data.url == "https://a.example"\n        && has(data.b) // ours'),
	'metrics:\n  token: !!str 12345678901234567',
	...['1m', '24H', '30D', '5 Min', '500MS'].map(limit),
	'{}',
])('%j is read', async (config) => {
	expect(await reload(config)).toBe('reloaded');
});

test('a table of policy cases is read as strictly', async () => {
	const file = join(gateway.folder, 'cases.yaml');
	writeFileSync(file, '- route: tasks.create\n  data:\n    title: !urgent call\n  expect: allow');
	await expect(gateway.cli('policy', 'test', file)).rejects.toThrow(/line 3: .*put it in quotes/);
});
