import { judgeAnswers, judgeFreezes, judgeRecords, judgeRecovery } from '../../scripts/chaos/judge';

function soundRun() {
	const action = { data: { n: 1 } };
	return {
		told: [
			{ n: 1, path: 'run_by_gateway', decision: 'approve', approvalId: 'a', status: 'completed' },
		],
		effects: [{ n: 1, amount: 1, key: 'e' }],
		executions: [{ id: 'e', status: 'completed', route: 'keyed.write', action }],
		approvals: [{ id: 'a', status: 'approved', action, outcome: {} }],
		freezes: [{ isAimed: true, calmSince: 10, frozenAt: 20, wokenAt: 40 }],
		lapses: [{ startedAt: 15, lapsedAt: 30 }],
		events: new Set([
			'approval.requested a pending',
			'approval.decided a approved',
			'execution.finished e completed',
		]),
	};
}

function faultsOf(run) {
	const findings = {
		...judgeAnswers(run.told, run.effects),
		...judgeRecords(run.told, run.effects, run),
		...judgeRecovery(run.told, run.events, run),
		...judgeFreezes(run.freezes, run.lapses),
	};
	return Object.keys(findings).filter((name) => findings[name].length > 0);
}

test('the chaos run finds no fault in a sound run', () => {
	expect(faultsOf(soundRun())).toEqual([]);
});

test.each([
	['duplicate effects', (run) => run.effects.push({ n: 1, key: 'other' })],
	['effects other than asked or approved', (run) => (run.told[0].editedAmount = 2)],
	['told completed, without an effect', (run) => run.effects.pop()],
	['told failed, with an effect', (run) => (run.told[0].status = 'failed')],
	['rejected, with an effect', (run) => (run.told[0].decision = 'reject')],
	['unexpected answers', (run) => (run.told[0].unexpected = {})],
	['recorded completed, without an effect', (run) => run.effects.pop()],
	['recorded failed, with an effect', (run) => (run.executions[0].status = 'failed')],
	['effects without a record', (run) => run.executions.pop()],
	['lost approvals or decisions', (run) => run.approvals.pop()],
	['lost approvals or decisions', (run) => (run.approvals[0].status = 'pending')],
	['lost reports', (run) => (run.told[0].reported = { e: 'failed' })],
	['duplicate approvals', (run) => run.approvals.push({ ...run.approvals[0], id: 'b' })],
	['still running', (run) => (run.executions[0].status = 'running')],
	['left to the gateway, without an outcome', (run) => (run.approvals[0].outcome = null)],
	['unknown on the API that honours keys', (run) => (run.executions[0].status = 'unknown')],
	['lost events', (run) => run.events.delete('approval.requested a pending')],
	['lost events', (run) => run.events.delete('approval.decided a approved')],
	['lost events', (run) => run.events.delete('execution.finished e completed')],
	['aimed freezes that made no lease lapse', (run) => run.lapses.pop()],
	['aimed freezes that made no lease lapse', (run) => (run.lapses[0].startedAt = 5)],
	['aimed freezes that made no lease lapse', (run) => (run.lapses[0].lapsedAt = 50)],
])('the chaos run finds: %s', (name, spoil) => {
	const run = soundRun();
	spoil(run);
	expect(faultsOf(run)).toContain(name);
});
