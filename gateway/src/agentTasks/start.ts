import { randomBytes } from 'node:crypto';
import { isObject, sha256, textOf } from '../../../core/json';
import type { Gateway } from '../gateway';
import { pausedSince } from '../policy/pause';
import { SERVICES } from '../services';
import { isOk, mayHaveActed, type HttpAnswer } from '../services/http';
import type { TurnContext } from '../services/service';
import { first, insert, update, type Reader, type Sql } from '../store/database';
import { newId } from '../store/ids';
import { briefingFor } from './briefing';
import { AGENT, auditTask, moveTask } from './move';
import type { TaskRow } from './record';
import { CALL_TIMEOUT_MS, callAgent, taskOfTurn, type RunRow } from './runs';
import type { AgentSettings } from './settings';

/** After this, a start that has not been recorded is taken to have died with its gateway. */
const LEASE_MS = CALL_TIMEOUT_MS + 2000;
const RETRY_MS = 1000;

type Claim = { task: TaskRow; run: RunRow; token: string };

async function nextTask(reader: Reader): Promise<TaskRow | undefined> {
	const text =
		"SELECT * FROM agent_tasks WHERE status = 'queued' AND due_at <= ? ORDER BY id LIMIT 1";
	const task = await first<TaskRow>(reader, text, Date.now());
	return task && !(await pausedSince(reader)) ? task : undefined;
}

/** The token is stored first, since the agent can use it before its run id is known. */
async function claim(tx: Sql, gateway: Gateway, agent: AgentSettings): Promise<Claim | undefined> {
	const task = await nextTask(tx);
	if (!task) return undefined;
	const { problem, unreachable_since } = task;
	const due_at = Date.now() + LEASE_MS;
	await moveTask(tx, gateway, task, { status: 'queued', problem, unreachable_since, due_at });
	// Short, because a small model has to copy it.
	const token = `turn_${randomBytes(12).toString('hex')}`;
	const run = {
		id: newId('ses'),
		task_id: task.id,
		token_hash: sha256(token),
		run_id: null,
		due_at,
		expires_at: Date.now() + agent.turn_timeout,
	};
	await insert(tx, 'agent_runs', run);
	return { task, run, token };
}

async function contextsFor(gateway: Gateway, task: TaskRow): Promise<TurnContext[]> {
	const asked = Object.values(SERVICES).map((service) => service.turnContext?.(gateway, task));
	return (await Promise.all(asked)).flatMap((context) => context ?? []);
}

async function recordStart(
	tx: Sql,
	run: RunRow,
	run_id: string,
	contexts: TurnContext[],
): Promise<void> {
	for (const context of contexts) await context.markGiven(tx);
	// Also if its turn has ended or its lease has lapsed meanwhile, so that it gets stopped.
	const text = `INSERT INTO agent_runs (id, task_id, run_id, due_at, expires_at) VALUES (?, ?, ?, 0, ?)
		ON CONFLICT (id) DO UPDATE SET run_id = excluded.run_id, due_at = 0`;
	await tx.run(text, run.id, run.task_id, run_id, run.expires_at);
	const task = await taskOfTurn(tx, run.token_hash);
	const running = { status: 'running', problem: null, unreachable_since: null } as const;
	if (task) await update<TaskRow>(tx, 'agent_tasks', task, running);
}

function problemOf({ status, cause }: HttpAnswer): string {
	if (status === 429) return 'The agent is full.';
	if (status === 401) return 'The agent refused agent.api_key (HTTP 401).';
	if (!status) return `The agent gave no answer (${cause}).`;
	return `The agent answered HTTP ${status} and named no run. Check agent.base_url and the agent's log.`;
}

/** No turn is used up. What holds this task back holds back the whole queue. */
async function recordRefusal(
	tx: Sql,
	gateway: Gateway,
	agent: AgentSettings,
	run: RunRow,
	answer: HttpAnswer,
): Promise<void> {
	const task = await taskOfTurn(tx, run.token_hash);
	if (!task) return;
	const [now, problem] = [Date.now(), problemOf(answer)];
	const since = answer.status === 429 ? null : (task.unreachable_since ?? now);
	if (since !== null && now - since >= agent.stall_after) {
		const stalled = await moveTask(tx, gateway, task, { status: 'stalled', problem });
		await auditTask(tx, stalled, 'stalled', AGENT);
		gateway.log.warn({ task_id: task.id, problem }, 'An agent task stalled');
		await tx.run('DELETE FROM agent_runs WHERE id = ?', run.id);
		return;
	}
	// A run may have started unseen. It keeps its token for the rest of the lease.
	const isInDoubt = mayHaveActed(answer) && !answer.status;
	if (!isInDoubt) await tx.run('DELETE FROM agent_runs WHERE id = ?', run.id);
	const due_at = isInDoubt ? run.due_at : now + RETRY_MS;
	const text = `UPDATE agent_tasks SET due_at = ?, problem = ?,
		unreachable_since = ${since === null ? 'NULL' : `COALESCE(unreachable_since, ${now})`}
		WHERE status = 'queued' AND (id = ? OR due_at < ?)`;
	await tx.run(text, due_at, problem, task.id, now + RETRY_MS);
}

/** Starts a fresh run for the oldest task that is due one. */
export async function startTurn(gateway: Gateway): Promise<void> {
	const { db } = gateway;
	const { agent } = gateway.config;
	if (!agent || !(await nextTask(db))) return;
	const claimed = await db.transaction((tx) => claim(tx, gateway, agent));
	if (!claimed) return;
	const { task, run, token } = claimed;
	const contexts = await contextsFor(gateway, task);
	const texts = contexts.map(({ text }) => text);
	const body = { ...briefingFor(task, token, agent.max_turns, texts), session_id: run.id };
	const answer = await callAgent(agent, 'POST', '', body);
	const runId = isOk(answer) && isObject(answer.body) ? textOf(answer.body.run_id) : '';
	await db.transaction((tx) =>
		/^[\w-]+$/.test(runId)
			? recordStart(tx, run, runId, contexts)
			: recordRefusal(tx, gateway, agent, run, answer),
	);
	gateway.wake();
}
