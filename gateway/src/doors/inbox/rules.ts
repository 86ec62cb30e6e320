import type { FastifyInstance } from 'fastify';
import type { JsonObject } from '../../../../core/json';
import { catchUp } from '../../flows/activity/activity';
import type { Gateway } from '../../flows/gateway';
import { followConsole } from '../../flows/policy/consolePolicy';
import { LEAST_FOR_SUGGESTION, suggestRules } from '../../flows/policy/suggestRules';
import { entriesOf } from '../../policy/schema';
import { listConsoleRules, versionOf } from '../../records/consoleRules';
import { conditionsInWords, groundRulesInWords, policyEntryInWords } from '../words/policy';
import type { Query } from './form';
import { knownValuePages } from './knownValues';
import { sendPage } from './page';
import { ruleChangePages } from './ruleChanges';
import { ruleFilePages } from './ruleFiles';
import { formOf } from './ruleForm';
import { toolRows } from './toolsSeen';

export function rulesPages(app: FastifyInstance, gateway: Gateway): void {
	ruleChangePages(app, gateway);
	ruleFilePages(app, gateway);
	knownValuePages(app, gateway);

	app.get<Query>('/rules', async ({ query }, reply) => {
		await followConsole(gateway);
		await catchUp(gateway);
		const stored = (await listConsoleRules(gateway.db)).map((rule) => ({
			...rule,
			name: (JSON.parse(rule.definition) as JsonObject).name,
			version: versionOf(rule.definition),
			previous: rule.previous && versionOf(rule.previous),
		}));
		const { policy } = gateway.config;
		return sendPage(reply, 'rules', {
			entries: entriesOf(policy).map((entry) => ({
				...entry,
				words: policyEntryInWords(entry),
				stored: stored.find(({ id }) => id === entry.consoleId),
			})),
			groundRules: groundRulesInWords(policy),
			isUploaded: !!query.uploaded,
			changed: stored.find(({ id }) => id === query.changed),
			removed: stored
				.filter(({ in_force }) => !in_force)
				.sort((one, other) => other.changed_at - one.changed_at)
				.slice(0, 10),
			suggestions: (await suggestRules(gateway)).map(({ route, count, conditions }) => ({
				route,
				count,
				words: conditionsInWords(conditions),
				form: new URLSearchParams(
					formOf({ name: `Allow ${route}`, route, effect: 'allow', conditions }),
				),
			})),
			tools: await toolRows(gateway),
			least: LEAST_FOR_SUGGESTION,
		});
	});
}
