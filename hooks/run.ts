import { randomUUID } from 'node:crypto';
import type { IExecuteSingleFunctions, IHttpRequestOptions, INode } from 'n8n-workflow';
import pLimit, { type LimitFunction } from 'p-limit';
import { readCredential, type HermesCredential } from '../core/credential';
import { sha256 } from '../core/json';
import { redactor } from '../core/redact';
import { identityOfRun } from './n8nInternals';
import { readOptions, type Options } from './options';

/** What the items of one node run share. */
export type Run = {
	/** Kept, because `getNode` makes a deep copy on each call. */
	node: INode;
	credential: HermesCredential;
	redact: ReturnType<typeof redactor>;
	isTool: boolean;
	/** The node is a Human Review channel, whose action is a call of another node's tool. */
	isHumanReview: boolean;
	/** The node only gets a person's decision, and later nodes act on it. */
	isReview: boolean;
	/** On Error is Stop, and the node is no tool, whose thrown error the model would never see. */
	stopsOnFailure: boolean;
	keyPrefix: string;
	/** Unlike the key prefix, new for each call of a tool and each retry from the editor. */
	id: string;
	/** In a test from the editor: which node this is, and which test. */
	testRun?: { node: string; run: string };
};

/**
 * One pass over a run's items; Retry On Fail makes more. The engine starts all items at once, so
 * the two queues keep their order.
 */
export type Pass = {
	deciding: LimitFunction;
	sending: LimitFunction;
	lastItem: number;
	isHalted: boolean;
};

/** One input item, with the request that the operation's description declares. */
export type Item = {
	n8n: IExecuteSingleFunctions;
	declared: IHttpRequestOptions;
	run: Run;
	pass: Pass;
	options: Options;
};

// By node name too, because all the tools of one agent can share one identity.
const runs = new WeakMap<object, Map<string, Promise<Run>>>();
const latestPasses = new WeakMap<Run, Pass>();

// Execution ids start again with a new n8n database, so they alone cannot make a key.
const thisProcess = randomUUID();

/** The seed is the same in both runs, if n8n 1 runs one execution twice as it starts. */
function newKeySeed(n8n: IExecuteSingleFunctions, node: INode): string {
	const executionId = n8n.getMode() === 'webhook' && n8n.getExecutionId();
	if (!executionId) return randomUUID();
	const hash = sha256(`${thisProcess} ${executionId} ${node.name}`);
	// Written as a UUID, like every other seed.
	return hash.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}

async function startRun(n8n: IExecuteSingleFunctions): Promise<Run> {
	const node = n8n.getNode();
	const isTool = node.type.endsWith('Tool');
	const continues = node.onError ? node.onError !== 'stopWorkflow' : node.continueOnFail;
	const stored = node.credentials?.hermesApi ? await n8n.getCredentials('hermesApi') : {};
	const credential = readCredential(stored);
	// The seed is saved with the execution, so a retry from the editor sends the same keys.
	const seed = String((n8n.getContext('node').keySeed ??= newKeySeed(n8n, node)));
	const isTest = n8n.getMode() === 'manual';
	return {
		node,
		credential,
		redact: redactor([credential.apiKey]),
		isTool,
		isHumanReview: node.type.endsWith('HitlTool'),
		isReview: node.parameters.operation === 'sendAndWait',
		stopsOnFailure: !continues && !isTool,
		keyPrefix: isTool ? seed : `${seed}-${n8n.getWorkflowDataProxy(0).$runIndex}`,
		id: randomUUID(),
		testRun: isTest ? { node: sha256(`${n8n.getWorkflow().id} ${node.id}`), run: seed } : undefined,
	};
}

function joinPass(run: Run, itemIndex: number, concurrency: number): Pass {
	const latest = latestPasses.get(run);
	const pass =
		latest && itemIndex > latest.lastItem
			? latest
			: { deciding: pLimit(1), sending: pLimit(concurrency), lastItem: 0, isHalted: false };
	pass.lastItem = itemIndex;
	latestPasses.set(run, pass);
	return pass;
}

export async function readItem(
	n8n: IExecuteSingleFunctions,
	declared: IHttpRequestOptions,
): Promise<Item> {
	const identity = identityOfRun(n8n);
	const byNode = runs.get(identity) ?? new Map<string, Promise<Run>>();
	const { name } = n8n.getNode();
	const starting = byNode.get(name) ?? startRun(n8n);
	runs.set(identity, byNode.set(name, starting));
	const run = await starting;
	const options = readOptions(n8n, run.credential);
	const pass = joinPass(run, n8n.getItemIndex(), options.concurrency);
	return { n8n, declared, run, pass, options };
}
