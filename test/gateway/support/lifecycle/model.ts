import { strict as assert } from 'node:assert';
import { LIMIT, QUORUM } from './plan';

const NEXT = { running: ['completed', 'failed', 'unknown'], unknown: ['completed', 'failed'] };

/** What may happen to approvals and executions. It is fed the audit trail, and throws at a fault. */
export class Model {
	approvals = new Map();
	executions = new Map();
	pausedAt = undefined;
	/** The kinds of transition that took place. */
	seen = new Set();

	/** `rows` are the stored records, for what the trail does not say: deadlines and links. */
	constructor(rows) {
		this.rows = new Map(rows.map((row) => [row.id, row]));
	}

	apply(entry) {
		const [facts, payload] = [entry.facts, entry.payload].map((text) => JSON.parse(text ?? 'null'));
		if (!this[entry.type]) return;
		try {
			this[entry.type]({ ...entry, id: entry.record_id, facts, payload });
			this.seen.add(entry.type);
		} catch (error) {
			const { type, record_id, seq } = entry;
			throw new Error(`Illegal ${type} of ${record_id} at entry ${seq}: ${error.message}`);
		}
	}

	pending(id) {
		const approval = this.approvals.get(id);
		assert.equal(approval?.status, 'pending');
		return approval;
	}

	vote(id, actor) {
		const approval = this.pending(id);
		assert(!approval.votes.includes(actor), `${actor} has voted already`);
		approval.votes.push(actor);
		return approval;
	}

	spend(approvalId, executionId) {
		const approval = this.approvals.get(approvalId);
		assert.equal(approval?.status, 'approved');
		assert(!approval.spentBy, 'its approval is spent');
		approval.spentBy = executionId;
		return approval;
	}

	'gateway.paused'({ at }) {
		assert.equal(this.pausedAt, undefined);
		this.pausedAt = at;
	}

	'gateway.resumed'() {
		assert(this.pausedAt, 'there is no pause');
		this.pausedAt = undefined;
	}

	'approval.requested'({ id, route, payload: { data } }) {
		const others = [...this.approvals.values()];
		assert(!others.some((other) => other.data.story === data.story), 'its key has asked before');
		const quorum = route.endsWith('.pay') ? QUORUM : 1;
		this.approvals.set(id, { status: 'pending', votes: [], quorum, data });
	}

	'approval.edited'({ id, payload }) {
		Object.assign(this.pending(id), { data: payload.data, votes: [] });
	}

	'approval.voted'({ id, actor }) {
		const { votes, quorum } = this.vote(id, actor);
		assert(votes.length < quorum, 'it has its quorum, and is still pending');
	}

	'approval.approved'({ id, actor }) {
		const approval = this.vote(id, actor);
		assert.equal(approval.votes.length, approval.quorum);
		approval.status = 'approved';
	}

	'approval.rejected'({ id }) {
		this.pending(id).status = 'rejected';
	}

	'approval.returned'({ id }) {
		const approval = this.approvals.get(id);
		assert.equal(this.executions.get(approval.spentBy)?.status, 'failed');
		approval.spentBy = undefined;
	}

	'approval.expired'({ id, at }) {
		const approval = this.approvals.get(id);
		const { expires_at, on_approval } = this.rows.get(id);
		assert(expires_at <= at, 'its time is not up');
		if (approval.status !== 'pending') {
			assert.equal(approval.status, 'approved');
			assert(!approval.spentBy && !on_approval, 'it is spent, or left to the gateway');
			assert(!this.pausedAt || expires_at <= this.pausedAt, 'the pause should have spared it');
		}
		approval.status = 'expired';
	}

	'execution.started'({ id, route, facts, payload: { data, correlation_id } }) {
		// The correlation id is the time at which the request was sent.
		const sentAt = Number(correlation_id);
		const stored = this.rows.get(facts.approval_id);
		// What was under way as the pause began may come just after it in the trail.
		const dueAt = Math.max(sentAt, stored?.decided_at ?? 0);
		assert(!this.pausedAt || dueAt <= this.pausedAt, 'the gateway is paused');
		const live = [...this.executions.values()].filter(({ status }) => status !== 'failed');
		assert(!live.some((other) => other.data.story === data.story), 'it may have run before');
		assert(live.length < LIMIT, 'the limit is used up');
		if (facts.approval_id) {
			assert.deepEqual(data, this.spend(facts.approval_id, id).data);
			assert(stored.on_approval || sentAt < stored.expires_at, 'its approval had expired');
		} else assert(route.endsWith('.note'), 'it has no approval');
		this.executions.set(id, { status: 'running', data });
	}

	'execution.finished'({ id, actor, facts: { status, code } }) {
		if (!this.executions.has(id)) {
			// An approved action that the gateway was left to run, and had to refuse.
			assert.deepEqual([status, code], ['failed', 'LIMIT_EXCEEDED']);
			const { data } = this.spend(this.rows.get(id).approval_id, id);
			this.executions.set(id, { status: 'running', data });
		}
		const execution = this.executions.get(id);
		assert(NEXT[execution.status]?.includes(status), `from ${execution.status} to ${status}`);
		if (actor !== 'gateway') assert.equal(execution.status, 'unknown');
		if (execution.status === 'unknown')
			this.seen.add(actor === 'gateway' ? 'settled by provider' : 'settled by person');
		execution.status = status;
	}
}
