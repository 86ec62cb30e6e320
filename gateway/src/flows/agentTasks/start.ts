import { randomBytes } from 'node:crypto';
import { isObject, sha256, textOf } from '../../../../core/json';
import { now } from '../../platform/clock';
import type { AgentSettings } from '../../platform/config/agentTasks';
import type { Reader, Transaction } from '../../platform/database/database';
import { isOk, mayHaveActed, type HttpAnswer } from '../../platform/http';
import { newId } from '../../platform/ids';
import { keepLease, type Lease } from '../../platform/lease';
import { addRun, closeTurns, confirmRun, removeRun, type RunRow } from '../../records/agentRuns';
import { findDueTask, taskOfTurn } from '../../records/agentTasks/read';
import type { TaskRow } from '../../records/agentTasks/row';
import {
	holdBackQueue,
	lockTasks,
	markTaskRunning,
	moveTask,
} from '../../records/agentTasks/transitions';
import { takeLease, type TakenLease } from '../../records/leases';
import { requesterOf } from '../../records/approvals/row';
import { isPaused } from '../../records/pauses';
import { whyRevoked } from '../people/identify';
import { eventsBriefing, type EventsBriefing } from '../eventforge/briefing';
import type { Gateway } from '../gateway';
import { offeredTools } from '../actions/routeRegistry';
import { refreshActions } from './actions';
import { hasShownTools } from './agentKey';
import { briefingFor } from './briefing';
import { CALL_TIMEOUT_MS, callAgent } from './callAgent';
import { mayUse } from './confine';
import { stall } from './outage';

/** How long the token of a run that may have started unseen stays good. */
const UNCONFIRMED_MS = CALL_TIMEOUT_MS + 2000;
const RETRY_MS = 1000;

type Turn = { task: TaskRow; run: RunRow; token: string; grant: TakenLease };

async function nextTask(reader: Reader): Promise<TaskRow | undefined> {
	const task = await findDueTask(reader);
	return task && !(await isPaused(reader)) ? task : undefined;
}

async function cancelIfRevoked(tx: Transaction, gateway: Gateway, task: TaskRow): Promise<boolean> {
	const revoked = await whyRevoked(tx, requesterOf(task));
	if (!revoked) return false;
	const move = { status: 'cancelled', problem: revoked.message } as const;
	await moveTask(tx, gateway, task, move, { what: 'cancelled', actor: 'gateway' });
	return true;
}

/** The token is stored first, since the agent can use it before its run id is known. */
async function openTurn(
	tx: Transaction,
	gateway: Gateway,
	agent: AgentSettings,
): Promise<Turn | undefined> {
	await lockTasks(tx);
	const task = await nextTask(tx);
	if (!task || (await cancelIfRevoked(tx, gateway, task))) return undefined;
	const grant = await takeLease(tx, 'turn', task.id);
	if (!grant) return undefined;
	await closeTurns(tx, task.id);
	// Short, because a small model has to copy it.
	const token = `turn_${randomBytes(12).toString('hex')}`;
	const run: RunRow = {
		id: newId('ses'),
		task_id: task.id,
		token_hash: sha256(token),
		run_id: null,
		// Judged now, since tools that come back during a run are not given to it.
		has_tools: (await hasShownTools(tx, task)) ? 1 : 0,
		due_at: now() + UNCONFIRMED_MS,
		expires_at: now() + agent.turn_timeout,
	};
	await addRun(tx, run);
	return { task: await refreshActions(tx, gateway, task), run, token, grant };
}

function problemOf({ status, cause }: HttpAnswer): string {
	if (status === 429) return 'The agent is full.';
	if (status === 401) return 'The agent refused agent.api_key (HTTP 401).';
	if (!status) return `The agent gave no answer (${cause}).`;
	return `The agent answered HTTP ${status} and named no run. Check agent.base_url and the agent's log.`;
}

/** No turn is used up. What holds this task back holds back the whole queue. */
async function recordRefusal(
	tx: Transaction,
	gateway: Gateway,
	agent: AgentSettings,
	run: RunRow,
	answer: HttpAnswer,
): Promise<void> {
	const task = await taskOfTurn(tx, run.token_hash);
	if (!task) return;
	const [at, problem] = [now(), problemOf(answer)];
	const since = answer.status === 429 ? null : (task.unreachable_since ?? at);
	if (since !== null && at - since >= agent.stall_after) {
		await stall(tx, gateway, task, { problem });
		return removeRun(tx, run);
	}
	const isInDoubt = mayHaveActed(answer) && !answer.status;
	if (!isInDoubt) await removeRun(tx, run);
	const due_at = isInDoubt ? Math.min(run.due_at, at + UNCONFIRMED_MS) : at + RETRY_MS;
	const unreachable_since = since === null ? null : at;
	await holdBackQueue(tx, task, { due_at, problem, unreachable_since }, at + RETRY_MS);
}

async function callWithBriefing(
	gateway: Gateway,
	agent: AgentSettings,
	{ task, run, token }: Turn,
	lease: Lease,
): Promise<{ answer: HttpAnswer; events?: EventsBriefing }> {
	const events = await eventsBriefing(gateway, task);
	const offered =
		task.routes === null ? undefined : await offeredTools(gateway.db, gateway, requesterOf(task));
	const tools = offered?.filter((tool) => mayUse(task, tool)).map(({ name }) => name);
	const briefing = briefingFor(task, token, agent.max_turns, events?.text, tools);
	await lease.confirm();
	return {
		answer: await callAgent(agent, 'POST', '/runs', { ...briefing, session_id: run.id }),
		events,
	};
}

/** Starts a fresh run for the oldest task that is due one. */
export async function startTurn(gateway: Gateway): Promise<void> {
	const { db } = gateway;
	const { agent } = gateway.config;
	if (!agent || !(await nextTask(db))) return;
	const turn = await db.transaction((tx) => openTurn(tx, gateway, agent));
	if (!turn) return;
	const { run, grant } = turn;
	const lease = keepLease(db, grant);
	const { answer, events } = await callWithBriefing(gateway, agent, turn, lease).finally(lease.end);
	const runId = isOk(answer) && isObject(answer.body) ? textOf(answer.body.run_id) : '';
	const hasStarted = /^[\w-]+$/.test(runId);
	await db.transaction(async (tx) => {
		await lockTasks(tx);
		// Noted even without the lease, since nobody else knows the id by which to stop it.
		if (hasStarted) await confirmRun(tx, run, runId);
		if (!(await grant.release(tx))) return;
		if (!hasStarted) return recordRefusal(tx, gateway, agent, run, answer);
		await events?.markGiven(tx);
		const task = await taskOfTurn(tx, run.token_hash);
		if (task) await markTaskRunning(tx, task);
	});
	gateway.wake();
}
