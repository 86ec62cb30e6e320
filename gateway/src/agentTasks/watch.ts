import { isObject, textOf } from '../../../core/json';
import type { Gateway } from '../gateway';
import { isOk, type HttpAnswer } from '../services/http';
import { first, type Sql } from '../store/database';
import { readFinalText, type Ending } from './answer';
import { moveTask } from './move';
import type { TaskRow } from './record';
import { callAgent, taskOfTurn, type RunRow } from './runs';
import type { AgentSettings } from './settings';
import { endTurn } from './turn';

const POLL_MS = 1000;
const OVER = ['completed', 'failed', 'cancelled', 'interrupted'];

/** A 404 in plain text is about the path, and says nothing of the run. */
function isUnknownRun({ body }: HttpAnswer): boolean {
	return isObject(body) && isObject(body.error) && body.error.code === 'run_not_found';
}

function endingOf(gateway: Gateway, task: TaskRow, answer: HttpAnswer): Ending {
	if (isUnknownRun(answer)) return { fault: 'The agent restarted and lost the run.' };
	const { status, output, error } = isObject(answer.body) ? gateway.redact(answer.body) : {};
	if (status === 'completed') return readFinalText(task, textOf(output));
	if (!OVER.includes(textOf(status))) return { fault: 'The turn ran out of time.' };
	return { fault: `The run ended as ${textOf(status)}. ${textOf(error)}`.trim() };
}

async function poll(gateway: Gateway, agent: AgentSettings, run: RunRow): Promise<void> {
	const answer = await callAgent(agent, 'GET', `/${run.run_id}`);
	const status = isObject(answer.body) ? textOf(answer.body.status) : '';
	if (!OVER.includes(status) && !isUnknownRun(answer) && Date.now() < run.expires_at) return;
	await gateway.db.transaction(async (tx) => {
		const task = await taskOfTurn(tx, run.token_hash);
		if (!task) return;
		if (answer.status) await endTurn(tx, gateway, task, endingOf(gateway, task, answer));
		// An outage is not the model's failure, so it uses up no turn.
		else await moveTask(tx, gateway, task, { status: 'queued' });
	});
}

async function stop(gateway: Gateway, agent: AgentSettings, run: RunRow): Promise<void> {
	const answer = await callAgent(agent, 'POST', `/${run.run_id}/stop`);
	// For a finished run, the generations give 404, 409 or 200.
	if (isOk(answer) || isUnknownRun(answer) || answer.status === 409)
		await gateway.db.transaction((tx) => tx.run('DELETE FROM agent_runs WHERE id = ?', run.id));
}

async function claimDue(tx: Sql): Promise<RunRow[]> {
	const now = Date.now();
	// Its start was never confirmed, so there is no id to stop it by. Its task is due again.
	await tx.run('DELETE FROM agent_runs WHERE run_id IS NULL AND due_at <= ?', now);
	const text = 'UPDATE agent_runs SET due_at = ? WHERE due_at <= ? RETURNING *';
	return tx.all<RunRow>(text, now + POLL_MS, now);
}

/** Polls the runs of open turns and stops the others. Both calls are safe to repeat. */
export async function watchRuns(gateway: Gateway): Promise<void> {
	const { db } = gateway;
	const { agent } = gateway.config;
	const text = 'SELECT id FROM agent_runs WHERE due_at <= ? LIMIT 1';
	if (!agent || !(await first(db, text, Date.now()))) return;
	const runs = await db.transaction(claimDue);
	await Promise.all(runs.map((run) => (run.token_hash ? poll : stop)(gateway, agent, run)));
}
