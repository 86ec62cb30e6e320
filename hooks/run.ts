import type { IExecuteSingleFunctions, INode } from 'n8n-workflow';
import type { ApiRoutes } from '../core/capabilities';
import { readCredential, type HermesCredential } from '../core/credential';
import { HermesError } from '../core/error';
import { sha256, type JsonObject } from '../core/json';
import { redactor } from '../core/redact';
import { identityOfRun } from './n8nInternals';
import type { CheckedPolicy } from './policy';
import type { Attempt, Finished } from './results';
import type { Gathering } from './send/together';
import { randomUUID } from 'node:crypto';
import pLimit, { type LimitFunction } from 'p-limit';

/** One pass over the items. The engine starts them all at once, so order is kept here. */
export type Pass = {
	queue: LimitFunction;
	lastItem: number;
	isHalted: boolean;
	/** Each step that has been queued, and how it ends. */
	steps: Array<Promise<Finished[]>>;
	gathering?: Gathering;
};

/** What the items of one node run share. Retry On Fail makes more passes of the same run. */
export type Run = {
	/** Kept, because `getNode` makes a deep copy on each call. */
	node: INode;
	credential: HermesCredential;
	redact: ReturnType<typeof redactor>;
	isTool: boolean;
	isVersion1: boolean;
	keyPrefix: string;
	/** Unlike the key prefix, new for each call of a tool and each retry from the editor. */
	id: string;
	/** In a test from the editor: which node this is, and which test. */
	testRun?: { node: string; run: string };
	/** Actions that must not be sent again, by their generated key. */
	finished: Map<string, Finished[]>;
	/** Kept, because it comes from an expression, which is slow to work out. */
	resumeUrl?: string;
	capabilities?: Promise<Attempt>;
	apiRoutes?: ApiRoutes;
	/** The API's `features`, once its capabilities have been read. */
	features?: JsonObject;
	/** The latest policy, which the next item most likely shares. */
	policy?: { settings: string; checked: CheckedPolicy | HermesError };
	pass?: Pass;
};

// By node name too, because all the tools of one agent can share one identity.
const runs = new WeakMap<object, Map<string, Promise<Run>>>();

// Execution ids start again with a new n8n database, so they alone cannot make a key.
const thisProcess = randomUUID();

/** The same in both runs, if n8n 1 runs one execution twice as it starts. */
function newKeySeed(context: IExecuteSingleFunctions, node: INode): string {
	const executionId = context.getMode() === 'webhook' && context.getExecutionId();
	if (!executionId) return randomUUID();
	const hash = sha256(`${thisProcess} ${executionId} ${node.name}`);
	// Written as a UUID, like every other seed.
	return hash.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}

async function startRun(context: IExecuteSingleFunctions): Promise<Run> {
	const node = context.getNode();
	const isTool = node.type.endsWith('Tool');
	const stored = node.credentials?.hermesApi ? await context.getCredentials('hermesApi') : {};
	const credential = readCredential(stored);
	// It is saved with the execution, so retrying that execution from the editor sends the same keys.
	const seed = String((context.getContext('node').keySeed ??= newKeySeed(context, node)));
	const isVersion1 = node.typeVersion < 2;
	const isTest = !isVersion1 && context.getMode() === 'manual';
	return {
		node,
		credential,
		redact: redactor([credential.apiKey]),
		isTool,
		isVersion1,
		keyPrefix: isTool ? seed : `${seed}-${context.getWorkflowDataProxy(0).$runIndex}`,
		id: randomUUID(),
		testRun: isTest
			? { node: sha256(`${context.getWorkflow().id} ${node.id}`), run: seed }
			: undefined,
		finished: new Map(),
	};
}

export async function runOf(context: IExecuteSingleFunctions): Promise<Run> {
	const identity = identityOfRun(context);
	const byNode = runs.get(identity) ?? new Map<string, Promise<Run>>();
	const { name } = context.getNode();
	const run = byNode.get(name) ?? startRun(context);
	runs.set(identity, byNode.set(name, run));
	return await run;
}

export function joinPass(run: Run, itemIndex: number, concurrency: number): Pass {
	if (!run.pass || itemIndex <= run.pass.lastItem) {
		run.pass = { queue: pLimit(concurrency), lastItem: itemIndex, isHalted: false, steps: [] };
	}
	run.pass.lastItem = itemIndex;
	return run.pass;
}
