import fc from 'fast-check';

export const VOTERS = ['manager', 'ana', 'ben'];
/** A `pay` needs this many approvals. A `note` runs without any, unless someone asks for one. */
export const QUORUM = 2;
/** How many actions of one plan may take effect. */
export const LIMIT = 6;

const weighted = (...choices) =>
	fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const is = fc.constant;
const named = (type, fields = {}) => fc.record({ type: is(type), ...fields });
const replica = fc.nat(1);
const voter = fc.constantFrom(...VOTERS);

const ask = named('ask', { replica });
const approve = named('approve', { replica, voter });
const reject = named('reject', { replica, voter });
const edit = named('edit', { replica, voter, amount: fc.integer({ min: 1, max: 5 }) });
const run = named('run', { replica, by: fc.constantFrom('key', 'approval', 'both') });
const mark = named('mark', { replica, voter });
const list = named('list', { replica });
const anything = fc.oneof(ask, approve, reject, edit, run, mark, list);

/** Commands that are sent at once. Most are of the kind that moves the action on. */
const burst = (usual) =>
	fc.array(weighted([6, usual], [1, anything]), { minLength: 2, maxLength: 4 });
const vote = weighted([12, approve], [5, edit], [1, reject]);

/** One action, what its provider does with each call, and the bursts that are aimed at it. */
const story = fc.record({
	api: fc.constantFrom('plain', 'keyed'),
	operation: fc.constantFrom('pay', 'note'),
	onApproval: fc.constantFrom(undefined, 'execute'),
	fates: fc.array(fc.constantFrom('done', 'refused', 'done, in doubt', 'not done, in doubt'), {
		maxLength: 3,
	}),
	bursts: fc.tuple(...[fc.oneof(ask, ask, run), vote, vote, run, mark, run].map(burst)),
	/** So that the stories are at different stages in any round. */
	delay: fc.nat(5),
});

export const ROUNDS = 11;

const everyUpset = [
	named('expire'),
	named('settle'),
	named('crash', { replica }),
	named('pause', { rounds: fc.integer({ min: 1, max: 2 }) }),
];
const anyUpset = weighted([5, named('none')], [1, fc.oneof(...everyUpset)]);

/** One for each round. Every plan has every kind, so that a short run tries them all. */
const upsets = fc
	.tuple(...everyUpset, ...Array(ROUNDS - everyUpset.length).fill(anyUpset))
	.chain((chosen) => fc.shuffledSubarray(chosen, { minLength: ROUNDS }));

/** In each round, every story sends its next burst while that round's upset happens. */
export const plans = fc.record({
	stories: fc.array(story, { minLength: 10, maxLength: 14 }),
	upsets,
});
