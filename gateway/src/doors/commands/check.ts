import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { TOOL_SERVICE } from '../../../../core/action';
import { splitRoute } from '../../../../core/catalog';
import { toolListWarnings } from '../../../../core/mcp/listSize';
import { findPattern } from '../../../../core/patterns';
import { otherToolsets } from '../../flows/agentTasks/toolsets';
import type { Configured } from '../../flows/gateway';
import { connectDatabase } from '../../platform/database/open';
import { readSettings } from '../../platform/settings';
import { missingFacts } from '../../policy/facts';
import { isLookupOnly, specsOf } from '../../policy/judge';
import { missingApprovers } from '../../policy/quorum';
import { linkedApprovers, readApprovers } from '../../records/approvers';
import { withMarkers } from '../words/visible';
import type { Shell } from './shell';

/** Makes and changes no database, so that a config can be checked anywhere and by a newer version. */
async function approverWarnings(configured: Configured): Promise<string[]> {
	const { rules } = configured.config.policy;
	if (!rules.some(({ approvers, quorum }) => approvers ?? quorum)) return [];
	const { databaseUrl } = readSettings();
	if (!databaseUrl.includes('://') && !existsSync(databaseUrl))
		return missingApprovers(rules, new Set(linkedApprovers(configured)));
	try {
		const db = await connectDatabase(databaseUrl);
		return missingApprovers(rules, (await readApprovers(db, configured).finally(db.close)).current);
	} catch {
		return [
			'The approvers were not checked, because the database is unreachable or not yet upgraded.',
		];
	}
}

async function agentWarnings({ config: { agent } }: Configured): Promise<string[]> {
	if (!agent) return [];
	const toolsets = await otherToolsets(agent);
	if (!toolsets) return ["The agent's toolsets were not checked, because it could not be asked."];
	const names = toolsets.filter(({ isEnabled }) => isEnabled).map(({ name }) => withMarkers(name));
	if (names.length === 0) return [];
	return [
		`The agent can also use these toolsets, which pass no policy: ${names.join(', ')}. Merge what "hermes-gateway agent-config" prints into its config, and restart it.`,
	];
}

/** Calls no service. Only the agent is asked what else it can use. */
async function check({ configure }: Shell): Promise<void> {
	const { configFile } = readSettings();
	const configured = await configure();
	const { config, handlers, faults } = configured;
	if (faults.length > 0) throw new Error(faults.join('\n'));
	console.log(
		configFile ? `${configFile} is valid.\n` : 'HERMES_CONFIG is not set, so the defaults apply.\n',
	);
	const states = [...handlers].map(
		([route, { missingSetting }]) =>
			`${splitRoute(route).target_service.padEnd(18)}${missingSetting ? `lacks ${missingSetting}` : 'ready'}`,
	);
	console.log([...new Set(states)].sort().join('\n'));
	const { rules, limits, lookups, repeats } = config.policy;
	const named = [
		...rules,
		...limits,
		...lookups.map((lookup) => ({ ...lookup, route: [...lookup.for, lookup.route] })),
		...repeats,
	];
	for (const { name = 'repeats', route } of named) {
		for (const pattern of route.filter(
			(each) => !each.startsWith(`${TOOL_SERVICE}.`) && !findPattern([each], [...handlers.keys()]),
		)) {
			console.log(`\n"${name}" names ${pattern}, which is misspelt unless a workflow performs it.`);
		}
	}
	const askable = [...handlers.keys()].filter((route) => !isLookupOnly(configured, route));
	const tools = askable
		.filter((route) => !handlers.get(route)?.missingSetting)
		.map((route) => specsOf(configured, route).map(({ schema }) => schema));
	for (const warning of [
		...toolListWarnings(tools),
		...missingFacts(config.policy, askable),
		...(await approverWarnings(configured)),
		...(await agentWarnings(configured)),
	])
		console.log(`\n${warning}`);
	if (!config.time_zone)
		console.log('\ntime_zone is not set, so a time with no offset is refused.');
}

export function checkCommand(program: Command, shell: Shell): void {
	program
		.command('check')
		.description('validate the config, and say what each service lacks')
		.action(() => check(shell));
}
