#!/usr/bin/env node
import { Command } from 'commander';
import { messageOf } from '../../../core/error';
import { agentConfigCommand } from '../doors/commands/agentConfig';
import { approvalCommands } from '../doors/commands/approvals';
import { approverCommands } from '../doors/commands/approvers';
import { auditCommands } from '../doors/commands/audit';
import { checkCommand } from '../doors/commands/check';
import { eventforgeCommands } from '../doors/commands/eventforge';
import { keyCommands } from '../doors/commands/keys';
import { openapiCommands } from '../doors/commands/openapi';
import { pauseCommands } from '../doors/commands/pause';
import { policyCommands } from '../doors/commands/policy';
import { storageCommands } from '../doors/commands/storage';
import { configure, readConfig, withGateway } from './gateway';
import { serveCommand } from './serve';
import { version } from '../../package.json';

const program = new Command('hermes-gateway')
	.description("Runs an agent's actions at most once, after a person's approval where needed")
	.version(version);
for (const addCommands of [
	serveCommand,
	checkCommand,
	policyCommands,
	openapiCommands,
	pauseCommands,
	keyCommands,
	approvalCommands,
	approverCommands,
	auditCommands,
	storageCommands,
	agentConfigCommand,
	eventforgeCommands,
])
	addCommands(program, { configure, readConfig, withGateway });

try {
	await program.parseAsync();
} catch (error) {
	console.error(messageOf(error));
	process.exit(1);
}
