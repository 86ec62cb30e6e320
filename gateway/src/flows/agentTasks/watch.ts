import { fieldsOf, isObject, textOf, type JsonObject } from '../../../../core/json';
import { now } from '../../platform/clock';
import type { AgentSettings } from '../../platform/config/agentTasks';
import type { Transaction } from '../../platform/database/database';
import { isOk, type HttpAnswer } from '../../platform/http';
import { hasDueRun, removeRun, takeDueRuns, type RunRow } from '../../records/agentRuns';
import { taskOfTurn } from '../../records/agentTasks/read';
import type { TaskRow } from '../../records/agentTasks/row';
import { AGENT, lockTasks, moveTask } from '../../records/agentTasks/transitions';
import type { Gateway } from '../gateway';
import { hasActedSince } from './agentKey';
import { readFinalText, type Ending } from './answer';
import { callAgent } from './callAgent';
import { modelTrouble, NO_TOOLS, waitOutOutage } from './outage';
import { endTurn } from './turn';

const POLL_MS = 1000;
const OVER = ['completed', 'failed', 'cancelled', 'interrupted'];
const LOST: Ending = { fault: 'The agent restarted and lost the run.' };

/** A 404 in plain text is about the path, and says nothing of the run. */
function isUnknownRun({ body }: HttpAnswer): boolean {
	return isObject(body) && isObject(body.error) && body.error.code === 'run_not_found';
}

function endingOf(task: TaskRow, { status, output, error }: JsonObject): Ending {
	if (status === 'completed') return readFinalText(task, textOf(output));
	if (!OVER.includes(textOf(status))) return { fault: 'The turn ran out of time.' };
	return { fault: `The run ended as ${textOf(status)}. ${textOf(error)}`.trim() };
}

/** For a run that is over, and neither submitted nor asked. */
async function endRun(
	tx: Transaction,
	gateway: Gateway,
	agent: AgentSettings,
	run: RunRow,
	task: TaskRow,
	answer: HttpAnswer,
): Promise<unknown> {
	const state = gateway.redact(fieldsOf(answer.body));
	// An outage is not the model's failure, so it uses up no turn.
	if (!answer.status) return moveTask(tx, gateway, task, { status: 'queued' });
	const ending = isUnknownRun(answer) ? LOST : endingOf(task, state);
	// With no tools, a model still replies, and may claim to have done the task.
	const isTrusted =
		state.status !== 'completed' ||
		run.has_tools ||
		('answer' in ending && (await hasActedSince(tx, task, run.expires_at - agent.turn_timeout)));
	const outage = modelTrouble(state) ?? (isTrusted ? undefined : NO_TOOLS);
	if (task.waiting_actions && state.status !== 'failed' && (outage || 'fault' in ending))
		return moveTask(
			tx,
			gateway,
			task,
			{ status: 'waiting_for_approval' },
			{ what: 'waiting', actor: AGENT },
		);
	if (outage) return waitOutOutage(tx, gateway, agent, task, outage);
	return endTurn(tx, gateway, task, ending);
}

async function poll(gateway: Gateway, agent: AgentSettings, run: RunRow): Promise<void> {
	const answer = await callAgent(agent, 'GET', `/runs/${run.run_id}`);
	const status = textOf(fieldsOf(answer.body).status);
	if (!OVER.includes(status) && !isUnknownRun(answer) && now() < run.expires_at) return;
	await gateway.db.transaction(async (tx) => {
		await lockTasks(tx);
		const task = await taskOfTurn(tx, run.token_hash);
		if (task) await endRun(tx, gateway, agent, run, task, answer);
	});
}

async function stop(gateway: Gateway, agent: AgentSettings, run: RunRow): Promise<void> {
	const answer = await callAgent(agent, 'POST', `/runs/${run.run_id}/stop`);
	// For a finished run, the generations give 404, 409 or 200.
	if (isOk(answer) || isUnknownRun(answer) || answer.status === 409)
		await gateway.db.transaction((tx) => removeRun(tx, run));
}

/** Polls the runs of open turns and stops the others. Both calls are safe to repeat. */
export async function watchRuns(gateway: Gateway): Promise<void> {
	const { db } = gateway;
	const { agent } = gateway.config;
	if (!agent || !(await hasDueRun(db))) return;
	const runs = await db.transaction((tx) => takeDueRuns(tx, POLL_MS));
	await Promise.all(runs.map((run) => (run.token_hash ? poll : stop)(gateway, agent, run)));
}
