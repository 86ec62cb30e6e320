import type { FastifyInstance, FastifyReply } from 'fastify';
import { HermesError } from '../../../../core/error';
import { textOf, type JsonObject } from '../../../../core/json';
import { findPattern } from '../../../../core/patterns';
import { OPERATORS } from '../../../../core/rules/condition';
import { catchUp } from '../../flows/activity/activity';
import {
	changePolicy,
	followConsole,
	policyAfter,
	type PolicyChange,
} from '../../flows/policy/consolePolicy';
import type { Gateway } from '../../flows/gateway';
import { knownRoutes } from '../../flows/actions/routeRegistry';
import { replayMonth } from '../../flows/policy/replayPolicy';
import { LEAST_FOR_SUGGESTION, suggestRules } from '../../flows/policy/suggestRules';
import { asRefusal } from '../../platform/database/database';
import { newId } from '../../platform/ids';
import { missingApprovers } from '../../policy/quorum';
import type { Effect, GatewayPolicy, Limit, Rule } from '../../policy/schema';
import { readApprovers } from '../../records/approvers';
import { listConsoleRules, type ConsoleRule } from '../../records/consoleRules';
import { gistOfData } from '../words/gist';
import { groundRulesInWords, policyEntryInWords } from '../words/policy';
import { lineIn, type Form, type Query } from './form';
import { redirectTo, sendPage } from './page';
import { definitionIn, rowsIn } from './ruleForm';
import { adminOnly } from './session';

const OUTCOME_WORDS: Record<Effect, string> = {
	allow: 'run alone',
	approve: 'wait for a person',
	block: 'be blocked',
};

const entriesIn = ({ rules, limits }: GatewayPolicy): Array<Rule | Limit> => [...rules, ...limits];

/** The form carries the id of a new rule, so that a second tap adds no second one. */
async function changeIn({ db }: Gateway, form: JsonObject): Promise<PolicyChange> {
	const id = /^rul_\w{26}$/.test(textOf(form.id)) ? textOf(form.id) : newId('rul');
	const stored = (await listConsoleRules(db)).find((rule) => rule.id === id);
	if (form.remove || form.restore) {
		if (!stored) throw new HermesError('NOT_FOUND', 'There is no such rule.');
		return { ...stored, in_force: form.remove ? 0 : 1 };
	}
	const kind = form.kind === 'limit' ? 'limit' : 'rule';
	const definition = JSON.stringify(definitionIn(form, kind));
	return {
		id: stored && stored.definition !== definition ? newId('rul') : id,
		kind,
		definition,
		in_force: 1,
	};
}

async function cautionsOn(gateway: Gateway, entry: Rule | Limit): Promise<string[]> {
	const routes = await knownRoutes(gateway);
	const people = (await readApprovers(gateway.db, gateway)).current;
	return [
		...entry.route
			.filter((pattern) => !findPattern([pattern], routes))
			.map((pattern) => `Nothing performs ${pattern} just now. Check its spelling.`),
		...('effect' in entry ? missingApprovers([entry], people) : []),
	];
}

export function rulesPages(app: FastifyInstance, gateway: Gateway): void {
	const preHandler = adminOnly;
	const sendForm = async (
		reply: FastifyReply,
		form: JsonObject,
		refusal?: string,
	): Promise<FastifyReply> =>
		sendPage(reply, 'rule-form', {
			typed: (name: string) => lineIn(form, name),
			refusal,
			rows: [...new Set([1, 2, 3, ...rowsIn(form)])],
			operators: Object.entries(OPERATORS),
			routes: await knownRoutes(gateway),
		});

	app.get<Query>('/rules', async ({ query }, reply) => {
		await followConsole(gateway);
		await catchUp(gateway);
		const stored = await listConsoleRules(gateway.db);
		const { policy } = gateway.config;
		const named = (rule: ConsoleRule): object => ({
			...rule,
			name: (JSON.parse(rule.definition) as JsonObject).name,
		});
		return sendPage(reply, 'rules', {
			entries: entriesIn(policy).map((entry) => ({
				...entry,
				words: policyEntryInWords(entry),
				stored: stored.find(({ id }) => id === entry.consoleId),
			})),
			groundRules: groundRulesInWords(policy),
			changed: stored.filter(({ id }) => id === query.changed).map(named)[0],
			removed: stored
				.filter(({ in_force }) => !in_force)
				.sort((one, other) => other.changed_at - one.changed_at)
				.slice(0, 10)
				.map(named),
			suggestions: await suggestRules(gateway),
			least: LEAST_FOR_SUGGESTION,
		});
	});

	app.get<Query>('/rules/new', { preHandler }, ({ query }, reply) => sendForm(reply, query));

	app.post<Form>('/rules/try', { preHandler }, async ({ body: form = {} }, reply) => {
		if (form.edit) return sendForm(reply, form);
		const tried = await changeIn(gateway, form)
			.then(async (change) => ({ change, policy: await policyAfter(gateway.db, gateway, change) }))
			.catch(asRefusal);
		if (tried instanceof HermesError) {
			if (form.remove || form.restore) throw tried;
			return sendForm(reply.code(422), form, tried.message);
		}
		const { change, policy } = tried;
		const entry = entriesIn(change.in_force ? policy : gateway.config.policy).find(
			({ consoleId }) => consoleId === change.id,
		);
		if (!entry) return redirectTo(reply, `/rules?changed=${change.id}`);
		return sendPage(reply, 'rule-replay', {
			isRemoval: !change.in_force,
			isNew: !form.remove && !form.restore,
			entry,
			words: policyEntryInWords(entry),
			cautions: change.in_force ? await cautionsOn(gateway, entry) : [],
			replay: await replayMonth(gateway, policy, entry.route),
			outcomes: OUTCOME_WORDS,
			gistOfData,
			carried: Object.entries({ ...form, id: change.id, _csrf: '' }).filter(([, value]) => value),
		});
	});

	app.post<Form>('/rules', { preHandler }, async ({ caller, body = {} }, reply) => {
		const change = await changeIn(gateway, body);
		await changePolicy(gateway, caller.name, change);
		return redirectTo(reply, `/rules?changed=${change.id}`);
	});
}
