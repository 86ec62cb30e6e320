// Adding, editing and removing a rule or limit: the form, its preview and the saving.
import type { FastifyInstance, FastifyReply } from 'fastify';
import { HermesError } from '../../../../core/error';
import { textOf, type JsonObject } from '../../../../core/json';
import { OPERATORS } from '../../../../core/rules/condition';
import type { Gateway } from '../../flows/gateway';
import {
	changePolicy,
	entryIn,
	followConsole,
	policyAfter,
	type PolicyChange,
} from '../../flows/policy/consolePolicy';
import { knownFields, routesForRules } from '../../flows/policy/knownFields';
import { replayMonth } from '../../flows/policy/replayPolicy';
import type { Notify } from '../../platform/config/notices';
import { asRefusal } from '../../platform/database/database';
import { newId } from '../../platform/ids';
import { findConsoleRule, versionOf, type ConsoleRule } from '../../records/consoleRules';
import { policyEntryInWords } from '../words/policy';
import { listOf, type Form, type Query } from './form';
import { redirectTo, sendPage } from './page';
import { cautionsOn, doubtsOn, ON_EVERY_ROUTE, routesIn, type Doubt } from './ruleDoubts';
import { definitionIn, fitsForm, formOf, kindIn, LABELS, rowsIn, typedIn } from './ruleForm';
import { adminOnly } from './session';

const isTyped = ({ remove, restore, revert }: JsonObject): boolean =>
	!(remove || restore || revert);

const idIn = (form: JsonObject): string =>
	/^rul_\w{26}$/.exec(textOf(form.id))?.[0] ?? newId('rul');

async function storedFor({ db }: Gateway, form: JsonObject): Promise<ConsoleRule> {
	const stored = await findConsoleRule(db, idIn(form));
	if (stored) return stored;
	throw new HermesError('NOT_FOUND', 'There is no such rule.');
}

/** The form carries the id of a new rule, so that a second tap adds no second one. An edit has `seen` too. */
async function changeIn(gateway: Gateway, form: JsonObject): Promise<PolicyChange> {
	const seen = textOf(form.seen) || undefined;
	if (isTyped(form)) {
		const [kind, definition] = [kindIn(form), JSON.stringify(definitionIn(form))];
		const stored = seen
			? await storedFor(gateway, form)
			: await findConsoleRule(gateway.db, idIn(form));
		const isAnother =
			stored && (stored.kind !== kind || (!seen && stored.definition !== definition));
		return { id: isAnother ? newId('rul') : idIn(form), kind, definition, in_force: 1, seen };
	}
	const { id, kind, definition, previous } = await storedFor(gateway, form);
	if (!form.revert) return { id, kind, definition, in_force: form.remove ? 0 : 1, seen };
	// After a first tap on Undo, the version that it asks for is the one in force.
	const wanted = [definition, previous].find((one) => one && versionOf(one) === form.revert);
	if (wanted) return { id, kind, definition: wanted, in_force: 1, seen };
	throw new HermesError('CONFLICT', 'It has been edited again since, so this cannot be undone.');
}

type Trouble = { refusal?: string; doubts?: Doubt[]; theirs?: object };

async function sendForm(
	gateway: Gateway,
	reply: FastifyReply,
	form: JsonObject,
	trouble: Trouble = {},
): Promise<FastifyReply> {
	const rows = rowsIn(form).filter((_, index) => String(index + 1) !== form.drop);
	if (form.add || (rows.length === 0 && !form.drop))
		rows.push({ field: '', operator: 'is', value: '' });
	const patterns = routesIn(form);
	const fields = await knownFields(gateway, patterns.length > 0 ? patterns : ['*']);
	return sendPage(reply, 'rule-form', {
		...trouble,
		typed: (name: string) => typedIn(form, name),
		kind: kindIn(form),
		ruleId: idIn(form),
		kept: listOf(form.keep),
		labels: LABELS,
		isSetUp: (channel: keyof Notify) => !!gateway.config[channel],
		rows,
		operators: Object.entries(OPERATORS),
		routes: await routesForRules(gateway),
		fields: [...new Set([...fields, ...ON_EVERY_ROUTE])],
	});
}

/** Shows the form again as it was typed. After another admin's change it shows that too, and may then replace it. */
async function sendRefusal(
	gateway: Gateway,
	reply: FastifyReply,
	form: JsonObject,
	error: HermesError,
): Promise<FastifyReply> {
	if (!isTyped(form)) throw error;
	const refusal = error.message;
	if (error.code !== 'CONFLICT') return sendForm(gateway, reply.code(422), form, { refusal });
	await followConsole(gateway);
	const { id, definition } = await storedFor(gateway, form);
	const entry = entryIn(gateway.config.policy, id);
	const again = entry ? { seen: versionOf(definition) } : { seen: '', id: '' };
	const theirs = entry && { words: policyEntryInWords(entry), message: entry.message };
	return sendForm(gateway, reply.code(409), { ...form, ...again }, { refusal, theirs });
}

async function sendPreview(
	gateway: Gateway,
	reply: FastifyReply,
	form: JsonObject,
): Promise<FastifyReply> {
	await followConsole(gateway);
	const change = await changeIn(gateway, form);
	const policy = await policyAfter(gateway.db, gateway, [change]);
	const doubts = isTyped(form) ? await doubtsOn(gateway, form) : [];
	const open = doubts.filter(({ name, likely }) => likely && !listOf(form.keep).includes(name));
	if (open.length > 0) return sendForm(gateway, reply.code(422), form, { doubts: open });
	const [before, after] = [entryIn(gateway.config.policy, change.id), entryIn(policy, change.id)];
	const entry = after ?? before;
	if (!entry) return redirectTo(reply, `/rules?changed=${change.id}`);
	const routes = [...new Set([...(before?.route ?? []), ...entry.route])];
	return sendPage(reply, 'rule-replay', {
		verb: after ? (before ? 'Change' : 'Add') : 'Remove',
		isTyped: isTyped(form),
		entry,
		words: policyEntryInWords(entry),
		wordsBefore: before && after && policyEntryInWords(before),
		cautions: [
			...doubts.map(({ words }) => words),
			...(after ? await cautionsOn(gateway, after) : []),
		],
		routes,
		replay: await replayMonth(gateway, policy, routes),
		carried: Object.entries({ ...form, id: change.id, _csrf: '' }).flatMap(([name, values]) =>
			listOf(values).map((value) => [name, typedIn({ value }, 'value')]),
		),
	});
}

export function ruleChangePages(app: FastifyInstance, gateway: Gateway): void {
	const preHandler = adminOnly;

	app.get<Query>('/rules/new', { preHandler }, ({ query }, reply) =>
		sendForm(gateway, reply, { ...query, id: '', seen: '' }),
	);

	app.get<Query>('/rules/edit', { preHandler }, async ({ query }, reply) => {
		const { id, kind, definition } = await storedFor(gateway, query);
		const written = JSON.parse(definition) as JsonObject;
		if (!fitsForm(kind, written))
			throw new HermesError(
				'BAD_REQUEST',
				'This says more than the form can show. To change it, press Download on the Rules page, edit the file, and upload it.',
			);
		const form = formOf(written);
		return sendForm(gateway, reply, { ...form, id, kind, seen: versionOf(definition) });
	});

	app.post<Form>('/rules/try', { preHandler }, ({ body: form = {} }, reply) =>
		form.edit || form.add || form.drop
			? sendForm(gateway, reply, form)
			: sendPreview(gateway, reply, form).catch((error) =>
					sendRefusal(gateway, reply, form, asRefusal(error)),
				),
	);

	app.post<Form>('/rules', { preHandler }, async ({ caller, body: form = {} }, reply) => {
		try {
			const change = await changeIn(gateway, form);
			await changePolicy(gateway, caller.name, [change]);
			return redirectTo(reply, `/rules?changed=${change.id}`);
		} catch (error) {
			return sendRefusal(gateway, reply, form, asRefusal(error));
		}
	});
}
