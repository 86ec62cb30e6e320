import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { fieldsOf, textOf, type JsonObject } from '../../core/json';
import { root } from '../lib/paths';
import type { Call, Replayed } from './airline';
import { interleave, median } from './measure';
import { fromAi, httpTool, onStage, type Played } from './stage';

const ALLOW_ALL = {
	rules: { rule: [{ route: { __rl: true, mode: 'name', value: '*' }, effect: 'allow' }] },
};

export function benchGuard(): Promise<void> {
	return onStage('{}', async ({ url, credentials, deploy }) => {
		const tools = [httpTool('refund', `${url}/refunds`, { order: 'string', amount: 'number' })];
		const plays = [
			await deploy(tools),
			await deploy(tools, { parameters: ALLOW_ALL }),
			await deploy(tools, { parameters: ALLOW_ALL, credentials }),
		];
		const [bare, ...guarded] = await interleave(
			15,
			plays.map((play) => async () => {
				const turns = Array.from({ length: 30 }, () => ({
					tool: 'refund',
					args: { order: randomUUID(), amount: 5 },
				}));
				const { askedAt, writes } = await play(turns);
				if (writes !== turns.length) throw new Error(`Only ${writes} calls ran.`);
				return median(askedAt.slice(1).map((at, index) => at - askedAt[index]));
			}),
		);
		console.log(
			'| Between two model turns | Guarded, ms | Bare tool, ms | Ratio | Target, at most |\n|---|---|---|---|---|',
		);
		for (const [index, [name, target]] of [
			['With no gateway', 1.25],
			['With the gateway', 2],
		].entries())
			console.log(
				`| ${name} | ${guarded[index].toFixed(1)} | ${bare.toFixed(1)} | ${(guarded[index] / bare).toFixed(2)} | ${target} |`,
			);
	});
}

/** The rules of examples/airline.yaml stay in the gateway. Its routes and lookups become HTTP Request Tools. */
export function replayThroughGuard(calls: Call[]): Promise<Replayed[]> {
	const example = readFileSync(join(root, 'examples/airline.yaml'), 'utf8');
	const { policy, services } = parse(example.replaceAll('airline.', 'n8n_tool.')) as Record<
		string,
		JsonObject
	>;
	const config = { policy: { default: 'block', rules: policy.rules } };
	return onStage(stringify(config), async ({ url, credentials, deploy }) => {
		const tools = Object.entries(fieldsOf(fieldsOf(services.custom_api).routes)).map(
			([route, settings]) => {
				const { path, schema } = fieldsOf(settings);
				const types = Object.entries(fieldsOf(fieldsOf(schema).properties)).map(([name, field]) => [
					name,
					textOf(fieldsOf(field).type).replace('integer', 'number').replace('array', 'json'),
				]);
				return httpTool(
					route.split('.')[1],
					`=${url}${textOf(path).replace('{id}', fromAi('id', 'string'))}`,
					schema ? Object.fromEntries(types) : undefined,
				);
			},
		);
		const lookup = [
			['user', 'context.customer'],
			['reservation', 'reservation_id'],
		].map(([name, field]) => ({
			name,
			tool: `get_${name}`,
			arguments: { argument: [{ name: 'id', field }] },
		}));
		const assignments = ['customer', 'conversation'].map((name) => ({
			id: name,
			name,
			type: 'string',
			value: `={{ $json.body.${name} }}`,
		}));
		const play = await deploy(tools, {
			credentials,
			parameters: { lookups: { lookup }, context: { assignments }, hiddenTools: 'get_*' },
		});
		const replayed: Replayed[] = [];
		for (const call of calls) {
			const as = (customer: string): Promise<Played> =>
				play(
					[{ tool: call.tool, args: call.data }],
					{ customer, conversation: randomUUID() },
					call,
				);
			const { askedAt, told, writes } = await as(call.customer);
			const error = fieldsOf(fieldsOf((JSON.parse(told) as JsonObject[])[0]).error);
			const rule = textOf(fieldsOf(error.details).rule) || textOf(error.message);
			replayed.push({
				call,
				rule,
				ran: writes > 0,
				ms: askedAt[1] - askedAt[0],
				ranForAnother: (await as('another_customer')).writes > 0,
			});
		}
		return replayed;
	});
}
