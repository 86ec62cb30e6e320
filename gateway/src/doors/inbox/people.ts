import type { FastifyInstance, FastifyReply } from 'fastify';
import { foldName } from '../../../../core/action';
import { splitRoute } from '../../../../core/catalog';
import { HermesError } from '../../../../core/error';
import { textOf, type JsonObject } from '../../../../core/json';
import { parseList } from '../../../../core/patterns';
import { followConsole } from '../../flows/policy/consolePolicy';
import type { Gateway } from '../../flows/gateway';
import { strandedWithout } from '../../flows/people/leaving';
import {
	changeProfile,
	invitePerson,
	isKnownPerson,
	nameIsTaken,
	removeApprover,
	rotateKey,
	type Profile,
} from '../../flows/people/people';
import { emailAddress } from '../../platform/config/notices';
import { publicUrlOf } from '../../platform/settings';
import {
	environmentOf,
	environmentOfOwner,
	ENVIRONMENTS,
	isUsableName,
	NAME_RULE,
	ownerOf,
	plainName,
	ROLES,
	type Caller,
} from '../../policy/caller';
import { listLiveTokens } from '../../records/approverTokens';
import { readApprovers } from '../../records/approvers';
import { freeRoute, listHeldRoutes } from '../../records/heldRoutes';
import { createKey, readKeys, revokeKeys } from '../../records/keys';
import { groupsOf, listPeople } from '../../records/people';
import { liveClaims } from '../../records/subscriptions';
import type { ById } from '../rest/schemas';
import { callbackHostPages, hostsInWords } from './callbackHosts';
import { lineIn, type Form } from './form';
import { redirectTo, sendPage } from './page';
import { adminOnly } from './session';

const fault = (message: string): HermesError => new HermesError('BAD_REQUEST', message);

function nameIn(form: JsonObject): string {
	const name = lineIn(form, 'name');
	if (isUsableName(name)) return name;
	throw fault(NAME_RULE);
}

function profileIn({ config }: Gateway, form: JsonObject): Profile {
	const groups = parseList(lineIn(form, 'groups'));
	const inFile = groups.find((group) => config.policy.groups.has(group));
	if (inFile)
		throw fault(`The group "${inFile}" is in the config file, and can be changed only there.`);
	const email = lineIn(form, 'email') && emailAddress.safeParse(lineIn(form, 'email')).data;
	if (email === undefined) throw fault('That is not one email address.');
	return { isAdmin: !!form.admin, groups, email: email || null };
}

async function peopleInWords(gateway: Gateway): Promise<object[]> {
	const { db, config } = gateway;
	const [people, tokens, { current }] = [
		await listPeople(db),
		await listLiveTokens(db),
		await readApprovers(db, gateway),
	];
	return [...new Set([...current, ...people.map(({ id }) => id)])].sort().map((id) => {
		const person = people.find((one) => one.id === id);
		const name = person?.name ?? tokens.find((token) => foldName(token.name) === id)?.name ?? id;
		const inFile = [...config.policy.groups]
			.filter(([, members]) => members.includes(id))
			.map(([group]) => group);
		return { ...person, name, groups: person ? groupsOf(person) : [], inFile };
	});
}

/** Never a host or a secret, which stay in the file. */
function servicesInWords({ handlers }: Gateway): object[] {
	const states = [...handlers].map(([route, { missingSetting, environment }]) => ({
		name: splitRoute(route).target_service,
		missingSetting,
		environment,
	}));
	// A service is set up if any of its routes is.
	const readyLast = states.sort(
		(one, other) => Number(!one.missingSetting) - Number(!other.missingSetting),
	);
	return [...new Map(readyLast.map((state) => [state.name, state])).values()];
}

async function heldInWords({ db }: Gateway): Promise<object[]> {
	const [held, claims] = [await listHeldRoutes(db), await liveClaims(db)];
	return held
		.filter(({ has_key }) => has_key)
		.map(({ owner, pattern }) => ({
			pattern,
			name: plainName(owner),
			environment: environmentOfOwner(owner),
			isClaimed: claims.some((claim) => claim.owner === owner && claim.patterns.includes(pattern)),
		}));
}

export function peoplePages(app: FastifyInstance, gateway: Gateway): void {
	const { db } = gateway;
	const preHandler = adminOnly;
	const sendKey = (reply: FastifyReply, made: Caller & { key: string }): FastifyReply =>
		sendPage(reply, 'new-key', {
			...made,
			environment: environmentOf(made),
			baseUrl: publicUrlOf(gateway.settings),
		});

	callbackHostPages(app, gateway);

	app.get('/people', async ({ isAdmin }, reply) =>
		sendPage(reply, 'people', {
			...(isAdmin && (await hostsInWords(gateway))),
			people: await peopleInWords(gateway),
			keys: (await readKeys(db)).filter(({ revoked_at }) => !revoked_at),
			services: servicesInWords(gateway),
			held: await heldInWords(gateway),
			environments: ENVIRONMENTS,
			hasEmail: !!gateway.config.email,
		}),
	);

	app.post<Form>('/people', { preHandler }, async ({ caller, body = {} }, reply) => {
		const name = nameIn(body);
		const isKnown = await isKnownPerson(gateway, name);
		if (isKnown && !body.again)
			throw nameIsTaken(name, 'press Change beside their name, and then New link');
		const link = await invitePerson(gateway, caller.name, name, profileIn(gateway, body));
		await followConsole(gateway);
		return sendPage(reply, 'new-link', { name, link, isKnown });
	});

	app.post<Form>('/people/change', { preHandler }, async ({ caller, body = {} }, reply) => {
		const name = lineIn(body, 'name');
		const isKnown = await isKnownPerson(gateway, name);
		if (isKnown && body.remove && !body.sure) {
			const stranded = await strandedWithout(gateway, caller.name, name);
			const isSelf = foldName(name) === foldName(caller.name);
			return sendPage(reply, 'remove-person', { name, isSelf, ...stranded });
		}
		if (isKnown)
			await (body.remove
				? removeApprover(gateway, name, caller.name)
				: changeProfile(gateway, caller.name, name, profileIn(gateway, body)));
		await followConsole(gateway);
		return redirectTo(reply, '/people');
	});

	app.post<Form>('/routes/free', { preHandler }, async ({ caller, body = {} }, reply) => {
		const owner = ownerOf({ name: textOf(body.name), environment: lineIn(body, 'environment') });
		const pattern = lineIn(body, 'route');
		await db.transaction((tx) => freeRoute(tx, { owner, pattern }, caller.name));
		return redirectTo(reply, '/people#services');
	});

	app.post<Form>('/keys', { preHandler }, async ({ caller, body = {} }, reply) => {
		const role = ROLES.find((known) => known === body.role);
		const environment = ENVIRONMENTS.find((known) => known === body.environment);
		if (!role || !environment) throw fault('Choose a role and an environment.');
		const owner = { name: nameIn(body), role, environment };
		if (role === 'approver' && !body.again && (await isKnownPerson(gateway, owner.name)))
			throw nameIsTaken(owner.name, 'tick "It is for the approver who already has this name"');
		return sendKey(reply, {
			...owner,
			key: (await db.transaction((tx) => createKey(tx, owner, caller.name))).key,
		});
	});

	app.post<ById & Form>(
		'/keys/:id',
		{ preHandler },
		async ({ caller, params, body = {} }, reply) => {
			if (body.rotate) return sendKey(reply, await rotateKey(gateway, caller.name, params.id));
			await db.transaction((tx) => revokeKeys(tx, params.id, caller.name));
			return redirectTo(reply, '/people#keys');
		},
	);
}
