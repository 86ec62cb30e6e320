import { spawnSync } from 'node:child_process';

const fix = process.argv.includes('--fix');
// Lets gateway/, scripts/ and test/ have their own config while n8n's stays unchanged.
const env = { ...process.env, ESLINT_FLAGS: 'unstable_config_lookup_from_file' };
const shipped = '"*.ts" "{core,credentials,descriptions,hooks,nodes,gateway/src}/**/*.ts"';
const commands = [
	`prettier ${fix ? '--write' : '--check'} --log-level warn .`,
	`n8n-node lint ${fix ? '--fix' : ''}`,
	`eslint --config scripts/imports.eslint.mjs ${shipped}`,
	'tsx scripts/circles.ts',
	`eslint --config scripts/patterns.eslint.mjs ${shipped} "schemas/**/*.json"`,
];

for (const command of commands) {
	if (spawnSync(command, { shell: true, env, stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
