import type { Dialect, Transaction } from './database';
import { indexOldRequests } from './indexOldRequests';
import { storeRulesAsRows } from './rulesAsRows';
import { separateEnvironments } from './separateEnvironments';

const UNCHAINED = `at BIGINT NOT NULL, type TEXT NOT NULL, actor TEXT NOT NULL, requester TEXT, route TEXT,
	correlation_id TEXT, record_id TEXT, facts TEXT NOT NULL, payload_hash TEXT, salt TEXT, payload TEXT`;

const byMeaning = (layout: string): string => `DROP INDEX executions_by_repeat;
	ALTER TABLE executions DROP COLUMN content_key;
	CREATE TABLE field_indexes (id TEXT PRIMARY KEY, added_at BIGINT NOT NULL, read_back_to BIGINT NOT NULL);
	CREATE TABLE repeat_keys (
		hash TEXT NOT NULL, record_id TEXT NOT NULL, same TEXT NOT NULL, is_kept INTEGER NOT NULL, done_at BIGINT,
		PRIMARY KEY (hash, record_id)
	) ${layout};
	CREATE INDEX repeat_keys_by_record ON repeat_keys (record_id);
	CREATE TABLE known_values (
		id TEXT PRIMARY KEY, owner_key TEXT NOT NULL, environment TEXT NOT NULL, route TEXT NOT NULL,
		field TEXT NOT NULL, per TEXT, owner TEXT, value TEXT NOT NULL,
		times INTEGER NOT NULL, since BIGINT NOT NULL, first_id TEXT NOT NULL
	);
	CREATE INDEX known_values_by_owner ON known_values (owner_key);
	CREATE TABLE forgotten_values (id TEXT PRIMARY KEY, at BIGINT NOT NULL)`;

/** `sql` is statements with semicolons between them. `run` is for what SQL cannot say, and comes after it. */
export type Migration = {
	name: string;
	sql?: string | Record<Dialect, string>;
	run?(tx: Transaction): Promise<void>;
};

const ONE_SEARCH = `DELETE FROM activity_counts;
	DELETE FROM activity_progress;
	ALTER TABLE activity ADD COLUMN batch_id TEXT;
	CREATE INDEX activity_by_batch ON activity (batch_id, seq) WHERE batch_id IS NOT NULL;
	DROP INDEX approvals_by_end;
	ALTER TABLE approvals DROP COLUMN search_text`;

/**
 * A database records each migration by its place in this list, from 1. A released one never changes
 * or moves; add another. Times are milliseconds since 1970, and JSON is kept as text.
 */
export const MIGRATIONS: Migration[] = [
	{
		name: 'keys, executions and approvals',
		sql: `CREATE TABLE api_keys (
			id TEXT PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL, hash TEXT NOT NULL UNIQUE,
			environment TEXT, created_at BIGINT NOT NULL, revoked_at BIGINT
		);
		CREATE TABLE executions (
			id TEXT PRIMARY KEY, requester TEXT NOT NULL, idempotency_key TEXT, fingerprint TEXT NOT NULL,
			route TEXT NOT NULL, action TEXT NOT NULL, approval_id TEXT, status TEXT NOT NULL, outcome TEXT,
			rule TEXT NOT NULL, can_settle INTEGER NOT NULL, settle_at BIGINT, notes TEXT,
			alive_at BIGINT NOT NULL, correlation_id TEXT,
			created_at BIGINT NOT NULL, finished_at BIGINT
		);
		CREATE UNIQUE INDEX executions_by_key ON executions (requester, idempotency_key);
		CREATE INDEX executions_by_requester ON executions (requester, id);
		CREATE INDEX executions_by_status ON executions (status, id);
		CREATE INDEX executions_to_settle ON executions (settle_at) WHERE settle_at IS NOT NULL;
		CREATE TABLE approvals (
			id TEXT PRIMARY KEY, requester TEXT NOT NULL, idempotency_key TEXT, fingerprint TEXT NOT NULL,
			action TEXT NOT NULL, edited_data TEXT, editable INTEGER NOT NULL, on_approval TEXT,
			unused_fields TEXT NOT NULL, rule TEXT NOT NULL, status TEXT NOT NULL,
			environment TEXT, votes TEXT NOT NULL, decided_by TEXT, decided_at BIGINT, comment TEXT, execution_id TEXT,
			created_at BIGINT NOT NULL, expires_at BIGINT NOT NULL
		);
		CREATE UNIQUE INDEX approvals_by_key ON approvals (requester, idempotency_key);
		CREATE INDEX approvals_by_fingerprint ON approvals (fingerprint, requester);
		CREATE INDEX approvals_by_requester ON approvals (requester, id);
		CREATE INDEX approvals_by_status ON approvals (status, id);
		CREATE INDEX approvals_unspent ON approvals (status, on_approval, expires_at)
			WHERE execution_id IS NULL;
		CREATE TABLE limit_usage (
			execution_id TEXT NOT NULL, name TEXT NOT NULL, amount DOUBLE PRECISION NOT NULL,
			at BIGINT NOT NULL, PRIMARY KEY (execution_id, name)
		);
		CREATE INDEX limit_usage_by_name ON limit_usage (name, at, amount);
		CREATE TABLE pauses (since BIGINT NOT NULL);
		CREATE TABLE waits (record_id TEXT NOT NULL, url TEXT NOT NULL, PRIMARY KEY (record_id, url));
		CREATE INDEX waits_by_url ON waits (url);
		CREATE TABLE tasks (
			id TEXT PRIMARY KEY, requester TEXT NOT NULL, status TEXT NOT NULL, fields TEXT NOT NULL,
			created_at BIGINT NOT NULL
		);
		CREATE INDEX tasks_by_requester ON tasks (requester, id)`,
	},
	{
		name: 'subscriptions and the outbox',
		sql: `CREATE TABLE subscriptions (
			id TEXT PRIMARY KEY, owner TEXT NOT NULL, role TEXT NOT NULL, url TEXT NOT NULL,
			events TEXT NOT NULL, secret TEXT NOT NULL, created_at BIGINT NOT NULL
		);
		CREATE UNIQUE INDEX subscriptions_by_owner ON subscriptions (owner, role, url);
		CREATE TABLE outbox (
			id TEXT PRIMARY KEY, queue TEXT NOT NULL, url TEXT NOT NULL, body TEXT NOT NULL,
			created_at BIGINT NOT NULL, first_tried_at BIGINT, due_at BIGINT
		);
		CREATE INDEX outbox_by_queue ON outbox (queue, id);
		CREATE INDEX outbox_due ON outbox (due_at) WHERE due_at IS NOT NULL;
		CREATE TABLE outbox_leases (
			url TEXT PRIMARY KEY, message_id TEXT NOT NULL, expires_at BIGINT NOT NULL
		)`,
	},
	{
		name: 'approver tokens',
		sql: `CREATE TABLE approver_tokens (
			hash TEXT PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL, expires_at BIGINT NOT NULL
		)`,
	},
	{
		name: 'reminders and reports',
		sql: `CREATE TABLE reminders (
			id TEXT PRIMARY KEY, requester TEXT NOT NULL, status TEXT NOT NULL, fields TEXT NOT NULL,
			due_at BIGINT NOT NULL, fired_at BIGINT, created_at BIGINT NOT NULL
		);
		CREATE INDEX reminders_due ON reminders (due_at, id) WHERE status = 'scheduled';
		CREATE TABLE reports (
			id TEXT PRIMARY KEY, requester TEXT NOT NULL, format TEXT NOT NULL, content TEXT NOT NULL,
			created_at BIGINT NOT NULL
		)`,
	},
	{
		name: 'audit log',
		sql: `CREATE TABLE audit_entries (
			seq BIGINT PRIMARY KEY, at BIGINT NOT NULL, type TEXT NOT NULL, actor TEXT NOT NULL,
			requester TEXT, route TEXT, correlation_id TEXT, record_id TEXT, facts TEXT NOT NULL,
			payload_hash TEXT, hash TEXT NOT NULL, salt TEXT, payload TEXT
		);
		CREATE INDEX audit_by_actor ON audit_entries (actor, seq);
		CREATE INDEX audit_by_requester ON audit_entries (requester, seq) WHERE requester <> actor;
		CREATE INDEX audit_by_route ON audit_entries (route, seq);
		CREATE INDEX audit_by_correlation ON audit_entries (correlation_id, seq)
			WHERE correlation_id IS NOT NULL;
		CREATE TABLE audit_checkpoints (
			seq BIGINT PRIMARY KEY, hash TEXT NOT NULL, at BIGINT NOT NULL, signature TEXT NOT NULL
		);
		CREATE TABLE audit_purges (through_seq BIGINT PRIMARY KEY)`,
	},
	{
		name: 'readiness probe and retention indexes',
		sql: `CREATE TABLE write_probe (id INTEGER PRIMARY KEY, at BIGINT NOT NULL);
		CREATE INDEX approvals_by_execution ON approvals (execution_id) WHERE execution_id IS NOT NULL;
		CREATE INDEX approvals_closed ON approvals (expires_at) WHERE execution_id IS NULL
			AND (status IN ('rejected', 'expired') OR (status = 'approved' AND on_approval = 'report'))`,
	},
	{
		name: 'agent tasks',
		sql: `CREATE TABLE agent_tasks (
			id TEXT PRIMARY KEY, requester TEXT NOT NULL, environment TEXT, idempotency_key TEXT,
			correlation_id TEXT NOT NULL, status TEXT NOT NULL, prompt TEXT NOT NULL,
			answer_schema TEXT NOT NULL, context TEXT NOT NULL, history TEXT NOT NULL, question TEXT,
			question_id TEXT, turns INTEGER NOT NULL, answer TEXT, problem TEXT, unreachable_since BIGINT,
			due_at BIGINT NOT NULL, created_at BIGINT NOT NULL, finished_at BIGINT
		);
		CREATE UNIQUE INDEX agent_tasks_by_key ON agent_tasks (requester, idempotency_key);
		CREATE INDEX agent_tasks_by_status ON agent_tasks (status, id);
		CREATE TABLE agent_runs (
			id TEXT PRIMARY KEY, task_id TEXT NOT NULL, token_hash TEXT, run_id TEXT,
			due_at BIGINT NOT NULL, expires_at BIGINT NOT NULL
		)`,
	},
	{
		name: 'Telegram',
		sql: `CREATE TABLE telegram_bots (
			id TEXT PRIMARY KEY, next_update BIGINT NOT NULL, holder TEXT NOT NULL, held_until BIGINT NOT NULL
		);
		CREATE TABLE telegram_updates (
			bot TEXT NOT NULL, update_id BIGINT NOT NULL, at BIGINT NOT NULL, PRIMARY KEY (bot, update_id)
		);
		CREATE TABLE telegram_messages (
			bot TEXT NOT NULL, chat_id BIGINT NOT NULL, message_id BIGINT NOT NULL, record_id TEXT NOT NULL,
			subject TEXT NOT NULL, parts_left INTEGER NOT NULL, can_approve INTEGER NOT NULL,
			PRIMARY KEY (bot, chat_id, message_id)
		);
		CREATE INDEX telegram_messages_by_record ON telegram_messages (record_id, subject)`,
	},
	{
		name: 'EventForge',
		sql: `CREATE TABLE eventforge_seen (
			reader TEXT NOT NULL, event_id TEXT NOT NULL, at BIGINT NOT NULL, PRIMARY KEY (reader, event_id)
		);
		CREATE INDEX eventforge_seen_by_time ON eventforge_seen (at);
		CREATE TABLE eventforge_watch (since BIGINT NOT NULL)`,
	},
	{
		name: 'leases',
		sql: `CREATE TABLE leases (
			id TEXT PRIMARY KEY, kind TEXT NOT NULL, subject TEXT NOT NULL, beat BIGINT NOT NULL
		);
		CREATE UNIQUE INDEX leases_by_subject ON leases (kind, subject)`,
	},
	{
		name: 'destinations and removed approvers',
		sql: `ALTER TABLE approvals ADD COLUMN destination TEXT;
		ALTER TABLE executions ADD COLUMN destination TEXT;
		ALTER TABLE executions ADD COLUMN environment TEXT;
		CREATE TABLE removed_approvers (name TEXT PRIMARY KEY)`,
	},
	{
		name: 'context, facts and repeats',
		sql: `ALTER TABLE approvals ADD COLUMN context_hash TEXT;
		ALTER TABLE approvals ADD COLUMN repeat_key TEXT;
		ALTER TABLE approvals ADD COLUMN edited_repeat_key TEXT;
		ALTER TABLE approvals ADD COLUMN facts TEXT;
		ALTER TABLE approvals ADD COLUMN edited_facts TEXT;
		ALTER TABLE approvals ADD COLUMN message TEXT;
		ALTER TABLE approvals ADD COLUMN retry_at BIGINT;
		UPDATE approvals SET repeat_key = fingerprint;
		CREATE INDEX approvals_by_repeat ON approvals (repeat_key);
		CREATE INDEX approvals_by_edit ON approvals (edited_repeat_key) WHERE edited_repeat_key IS NOT NULL;
		ALTER TABLE executions ADD COLUMN repeat_key TEXT;
		ALTER TABLE executions ADD COLUMN approval TEXT;
		CREATE INDEX executions_by_repeat ON executions (substr(coalesce(repeat_key, fingerprint), 1, 12))`,
	},
	{
		name: 'described claims, titles and test runs',
		sql: `ALTER TABLE subscriptions ADD COLUMN details TEXT;
		ALTER TABLE approvals ADD COLUMN title TEXT;
		ALTER TABLE approvals ADD COLUMN test_run TEXT;
		ALTER TABLE approvals ADD COLUMN counts_to_limits INTEGER;
		CREATE INDEX approvals_of_tests ON approvals (requester, test_run) WHERE test_run IS NOT NULL`,
	},
	{
		name: 'batches, search and notices',
		sql: `ALTER TABLE approvals ADD COLUMN route TEXT;
		ALTER TABLE approvals ADD COLUMN search_text TEXT;
		ALTER TABLE approvals ADD COLUMN edited_by TEXT;
		ALTER TABLE approvals ADD COLUMN edited_fingerprint TEXT;
		ALTER TABLE approvals ADD COLUMN skips_telegram INTEGER;
		ALTER TABLE approvals ADD COLUMN batch_id TEXT;
		ALTER TABLE approvals ADD COLUMN batch_position INTEGER;
		ALTER TABLE approvals ADD COLUMN after_id TEXT;
		CREATE INDEX approvals_by_edited_data ON approvals (edited_fingerprint) WHERE edited_fingerprint IS NOT NULL;
		CREATE INDEX approvals_by_batch ON approvals (batch_id, batch_position) WHERE batch_id IS NOT NULL;
		CREATE INDEX approvals_by_end ON approvals ((coalesce(decided_at, expires_at)), id) WHERE status <> 'pending';
		CREATE TABLE batches (
			id TEXT PRIMARY KEY, requester TEXT NOT NULL, kind TEXT NOT NULL, title TEXT,
			created_at BIGINT NOT NULL, closed_at BIGINT
		);
		CREATE TABLE notice_timers (
			record_id TEXT NOT NULL, kind TEXT NOT NULL, due_at BIGINT NOT NULL, PRIMARY KEY (record_id, kind)
		);
		CREATE INDEX notice_timers_due ON notice_timers (due_at);
		CREATE TABLE slack_messages (
			record_id TEXT NOT NULL, channel TEXT NOT NULL, channel_id TEXT, ts TEXT, PRIMARY KEY (record_id, channel)
		)`,
	},
	{
		name: 'people, rules and Activity',
		sql: `ALTER TABLE api_keys ADD COLUMN used_at BIGINT;
		CREATE TABLE people (
			id TEXT PRIMARY KEY, name TEXT NOT NULL, is_admin INTEGER NOT NULL, group_names TEXT NOT NULL, email TEXT,
			seen_at BIGINT
		);
		CREATE TABLE console_rules (
			id TEXT PRIMARY KEY, kind TEXT NOT NULL, definition TEXT NOT NULL, in_force INTEGER NOT NULL,
			changed_by TEXT NOT NULL, changed_at BIGINT NOT NULL
		);
		CREATE TABLE limit_totals (name TEXT PRIMARY KEY, since BIGINT NOT NULL, count BIGINT NOT NULL, total TEXT NOT NULL);
		CREATE TABLE activity (
			seq BIGINT PRIMARY KEY, at BIGINT NOT NULL, requester TEXT NOT NULL, environment TEXT NOT NULL,
			route TEXT NOT NULL, status TEXT NOT NULL, rule TEXT, people TEXT NOT NULL, is_edited INTEGER NOT NULL,
			asked_at BIGINT, waited_ms BIGINT, approval_id TEXT, execution_id TEXT, correlation_id TEXT, twin_key TEXT,
			payload_seq BIGINT NOT NULL, seqs TEXT NOT NULL
		);
		CREATE INDEX activity_by_time ON activity (at);
		CREATE INDEX activity_by_approval ON activity (approval_id) WHERE approval_id IS NOT NULL;
		CREATE INDEX activity_by_execution ON activity (execution_id) WHERE execution_id IS NOT NULL;
		CREATE INDEX activity_by_twin ON activity (twin_key) WHERE twin_key IS NOT NULL;
		CREATE INDEX activity_by_edit ON activity (payload_seq) WHERE payload_seq <> seq;
		CREATE INDEX activity_decided ON activity (at, waited_ms) WHERE waited_ms IS NOT NULL;
		CREATE TABLE activity_counts (
			kind TEXT NOT NULL, period BIGINT NOT NULL, name TEXT NOT NULL, count BIGINT NOT NULL, PRIMARY KEY (kind, period, name)
		);
		CREATE TABLE activity_progress (id INTEGER PRIMARY KEY, seq BIGINT NOT NULL)`,
	},
	{
		name: 'search in Activity',
		sql: {
			sqlite: `CREATE VIRTUAL TABLE activity_words USING fts5(
				words, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '._'"
			)`,
			postgres: `CREATE TABLE activity_words (seq BIGINT PRIMARY KEY, words TSVECTOR NOT NULL);
				CREATE INDEX activity_by_word ON activity_words USING GIN (words)`,
		},
	},
	{
		name: 'actions of agent tasks',
		sql: `ALTER TABLE agent_tasks ADD COLUMN routes TEXT;
		ALTER TABLE agent_tasks ADD COLUMN role TEXT;
		ALTER TABLE agent_tasks ADD COLUMN outage_since BIGINT;
		ALTER TABLE agent_tasks ADD COLUMN waiting_actions INTEGER;
		CREATE INDEX agent_tasks_with_approvals ON agent_tasks (id) WHERE waiting_actions > 0;
		CREATE TABLE mcp_callers (name TEXT PRIMARY KEY, heard_at BIGINT NOT NULL, is_agent INTEGER NOT NULL)`,
	},
	{
		name: 'audit entries that wait for the chain',
		sql: {
			// Never used there, but both stores have the same tables.
			sqlite: `CREATE TABLE audit_unchained (id INTEGER PRIMARY KEY, ${UNCHAINED})`,
			postgres: `CREATE TABLE audit_unchained (id BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY, ${UNCHAINED})`,
		},
	},
	{ name: 'search in old requests', run: indexOldRequests },
	{
		name: 'drop what leases and the outbox replaced',
		sql: `DROP TABLE outbox_leases;
		ALTER TABLE telegram_bots DROP COLUMN holder;
		ALTER TABLE telegram_bots DROP COLUMN held_until;
		ALTER TABLE approvals DROP COLUMN skips_telegram`,
	},
	{
		name: 'one content key',
		sql: `ALTER TABLE approvals RENAME COLUMN repeat_key TO content_key;
		ALTER TABLE approvals RENAME COLUMN edited_repeat_key TO edited_content_key;
		ALTER TABLE executions RENAME COLUMN repeat_key TO content_key;
		DROP INDEX approvals_by_edited_data;
		ALTER TABLE approvals DROP COLUMN edited_fingerprint;
		ALTER TABLE activity RENAME COLUMN twin_key TO request_key;
		UPDATE activity SET request_key = NULL WHERE request_key IS NOT NULL`,
		async run(tx) {
			for (const { id } of await tx.all<{ id: string }>('SELECT id FROM agent_tasks')) {
				const [{ history }] = await tx.all<{ history: string }>(
					'SELECT history FROM agent_tasks WHERE id = ?',
					id,
				);
				const entries = (JSON.parse(history) as Array<Record<string, unknown>>).map(
					({ twin, approved_twin, ...entry }) => ({
						...entry,
						content_key: twin,
						edited_content_key: approved_twin,
					}),
				);
				await tx.run(
					'UPDATE agent_tasks SET history = ? WHERE id = ?',
					JSON.stringify(entries),
					id,
				);
			}
		},
	},
	{
		name: 'rules as rows, which can be edited',
		sql: `ALTER TABLE console_rules ADD COLUMN previous TEXT;
		ALTER TABLE console_rules ADD COLUMN account TEXT`,
		run: storeRulesAsRows,
	},
	{
		name: 'turns on looked-up records',
		sql: `CREATE TABLE turns (record TEXT PRIMARY KEY, execution_id TEXT NOT NULL);
		CREATE INDEX turns_by_execution ON turns (execution_id)`,
	},
	{
		name: 'separate environments, and held routes',
		sql: 'CREATE TABLE held_routes (owner TEXT NOT NULL, pattern TEXT NOT NULL, PRIMARY KEY (owner, pattern))',
		run: separateEnvironments,
	},
	{
		name: 'approvals that wait for another try',
		sql: 'ALTER TABLE approvals ADD COLUMN not_taken TEXT',
	},
	{
		name: 'jumps of the clock, and what a pause holds',
		sql: `CREATE TABLE clock_seen (id INTEGER PRIMARY KEY, at BIGINT NOT NULL);
		INSERT INTO clock_seen SELECT 1, at FROM audit_entries ORDER BY seq DESC LIMIT 1;
		CREATE TABLE clock_jumps (from_time BIGINT NOT NULL, to_time BIGINT NOT NULL);
		ALTER TABLE pauses ADD COLUMN reason TEXT;
		ALTER TABLE approvals ADD COLUMN is_held INTEGER;
		CREATE INDEX approvals_held ON approvals (id) WHERE is_held = 1`,
	},
	{
		name: 'actions that their caller performs',
		sql: 'ALTER TABLE executions ADD COLUMN report_by BIGINT',
	},
	{
		// The gateway reads the actions on record into these, since that takes the config.
		name: 'repeats by meaning, and known values',
		sql: {
			sqlite: byMeaning('WITHOUT ROWID'),
			postgres: byMeaning(''),
		},
	},
	{ name: 'watched calls', sql: 'ALTER TABLE activity ADD COLUMN would TEXT' },
	{
		// Activity is made from the audit log again, with more words, and with pauses that are no failures.
		name: 'one search, and batches in Activity',
		sql: {
			sqlite: `INSERT INTO activity_words (activity_words) VALUES ('delete-all');
				CREATE VIRTUAL TABLE activity_words_listed USING fts5vocab(activity_words, instance);
				DELETE FROM activity; ${ONE_SEARCH}`,
			postgres: `TRUNCATE activity_words, activity; ${ONE_SEARCH}`,
		},
	},
	{
		name: 'callback hosts that were refused, and those that an admin allowed',
		sql: `CREATE TABLE refused_hosts (requester TEXT NOT NULL, host TEXT NOT NULL, refused_at BIGINT NOT NULL, PRIMARY KEY (requester, host));
		CREATE TABLE allowed_hosts (host TEXT PRIMARY KEY, allowed_by TEXT NOT NULL, allowed_at BIGINT NOT NULL)`,
	},
	{
		name: 'whether the agent had its tools',
		sql: `ALTER TABLE agent_tasks ADD COLUMN silent_since BIGINT;
		ALTER TABLE agent_runs ADD COLUMN has_tools INTEGER`,
	},
	{
		name: 'rests after a fault',
		sql: `CREATE TABLE rests (subject TEXT PRIMARY KEY, cause TEXT NOT NULL, failing_since BIGINT NOT NULL,
			ends_at BIGINT NOT NULL, is_lasting INTEGER NOT NULL)`,
	},
	{
		name: "no search of the audit log beside Activity's",
		sql: `DROP INDEX audit_by_actor; DROP INDEX audit_by_requester;
		DROP INDEX audit_by_route; DROP INDEX audit_by_correlation;
		CREATE INDEX audit_of_restores ON audit_entries (correlation_id) WHERE type = 'gateway.restored'`,
	},
];
