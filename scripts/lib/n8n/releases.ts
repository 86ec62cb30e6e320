import { execFileSync } from 'node:child_process';

export interface Release {
	version: string;
	nodeMajors: number[];
	/** npm overrides that the install needs. */
	overrides: Record<string, string>;
	/** Settings that only this release needs or accepts. */
	env: NodeJS.ProcessEnv;
	webhookUrlVariable: string;
}

/** A release, and the path of a Node binary that can run it. */
export interface Runtime extends Release {
	node: string;
}

export const releases: Release[] = [
	{
		version: '1.123.81',
		nodeMajors: [20, 22],
		// n8n 1 takes xlsx from a CDN; this is the registry's copy, which n8n 2 uses.
		overrides: { xlsx: 'npm:@e965/xlsx@0.20.3' },
		// The newer engine needs isolated-vm, which has no build for Node 20.
		env: { N8N_EXPRESSION_ENGINE: 'legacy' },
		webhookUrlVariable: 'WEBHOOK_URL',
	},
	{
		version: '2.41.1',
		nodeMajors: [24],
		overrides: {},
		env: { N8N_DISABLED_MODULES: 'mcp-registry' },
		webhookUrlVariable: 'N8N_WEBHOOK_URL',
	},
];

function majorOf(node: string): number {
	return parseInt(execFileSync(node, ['-p', 'process.versions.node'], { encoding: 'utf8' }));
}

/** Tries the running Node, then the binaries named in `HERMES_NODE_<major>`. */
export function findRuntime(release: Release): Runtime | undefined {
	const named = release.nodeMajors.flatMap((major) => process.env[`HERMES_NODE_${major}`] || []);
	const node = [process.execPath, ...named].find((binary) =>
		release.nodeMajors.includes(majorOf(binary)),
	);
	return node ? { ...release, node } : undefined;
}

export function runtimeOfRunningNode(): Runtime {
	const major = parseInt(process.versions.node);
	const release = releases.find(({ nodeMajors }) => nodeMajors.includes(major));
	if (release) return { ...release, node: process.execPath };
	const supported = releases.flatMap(({ nodeMajors }) => nodeMajors).join(', ');
	throw new Error(`n8n does not run on Node ${major}. Use one of Node ${supported}.`);
}
