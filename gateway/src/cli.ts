#!/usr/bin/env node
import { Command } from 'commander';
import { messageOf } from '../../core/error';
import { version } from '../package.json';
import { agentConfigCommand } from './commands/agentConfig';
import { approvalCommands } from './commands/approvals';
import { approverCommands } from './commands/approvers';
import { auditCommands } from './commands/audit';
import { checkCommand } from './commands/check';
import { keyCommands } from './commands/keys';
import { pauseCommands } from './commands/pause';
import { policyCommands } from './commands/policy';
import { serveCommand } from './commands/serve';
import { storageCommands } from './commands/storage';
import { SERVICES } from './services';

const program = new Command('hermes-gateway')
	.description("Runs an agent's actions at most once, after a person's approval where needed")
	.version(version);
for (const addCommands of [
	serveCommand,
	checkCommand,
	policyCommands,
	pauseCommands,
	keyCommands,
	approvalCommands,
	approverCommands,
	auditCommands,
	storageCommands,
	agentConfigCommand,
])
	addCommands(program);
for (const service of Object.values(SERVICES)) service.commands?.(program);

try {
	await program.parseAsync();
} catch (error) {
	console.error(messageOf(error));
	process.exit(1);
}
