import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { GatewayProcess } from '../../../scripts/lib/gateway';

const TOKEN = /'[^']*'|"(?:\\.|[^"\\])*"|\\\n|(?<!\S)#.*|&&|[^]/g;
const BREAKS = new Set(['\n', '&&', ';']);

/** Other makers' programs, the moving about of an install, and a script with its own test. */
const SKIPPED = /^(\w+=\S+ )*(npm|docker|git|openssl|cd|mkdir|cp|node \.github\S+)( |$)/;
const RUN = /^(\w+=\$\(|(\w+=\S+ )*)((npx )?hermes-gateway|curl) |^echo |^export \w+=/;
/** Any address but the gateway's, or a path outside the test's folder. */
const ELSEWHERE = /:\/\/(?!(127\.0\.0\.1|localhost):7700\b)|[\s=>]["']?(~|\/|\.\.)/;

export function commandsOf(script) {
	const tokens = script.match(TOKEN).filter((token) => token !== '\\\n' && token[0] !== '#');
	const marked = tokens.map((token) => (BREAKS.has(token) ? '\0' : token)).join('');
	return marked
		.split('\0')
		.map((command) => command.trim())
		.filter(Boolean);
}

export function ruleFor(command) {
	if (SKIPPED.test(command)) return 'skip';
	return RUN.test(command) && !ELSEWHERE.test(command) ? 'run' : undefined;
}

// Whatever a sample says, curl reaches only the test's gateway, and `serve` takes a free port.
const PRELUDE = `
set -euo pipefail
npx() { "$@"; }
curl() { command curl -q -sS --fail-with-body --connect-to "::127.0.0.1:$TEST_PORT" "$@"; }
hermes-gateway() {
	if [ "$1" != serve ]; then "$TEST_NODE" "$TEST_CLI" "$@"; return; fi
	: > serve.log
	HERMES_HOST=127.0.0.1 HERMES_PORT=0 "$TEST_NODE" "$TEST_CLI" "$@" >> serve.log &
	until grep -q 'listening at' serve.log; do kill -0 $!; sleep 0.1; done
	kill $!
	wait $!
}
set -x`;

/** Runs the commands in the gateway's folder. Gives their output, or rejects with a trace. */
export async function runCommands(commands, gateway, variables) {
	const env = {
		...gateway.env,
		...variables,
		HOME: gateway.folder,
		TEST_NODE: process.execPath,
		TEST_CLI: GatewayProcess.command,
		TEST_PORT: new URL(gateway.url).port,
	};
	const script = [PRELUDE, ...commands].join('\n');
	return (await promisify(execFile)('bash', ['-c', script], { cwd: gateway.folder, env })).stdout;
}
