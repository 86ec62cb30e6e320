import fc from 'fast-check';
import { useAllServices } from '../support/spelling';

const world = useAllServices();
const settings = { seed: 14, numRuns: Number(process.env.HERMES_TEST_RUNS ?? 40) };

const anyCase = (text) =>
	fc
		.array(fc.boolean(), { minLength: text.length, maxLength: text.length })
		.map((upper) =>
			[...text].map((letter, index) => (upper[index] ? letter.toUpperCase() : letter)).join(''),
		);
const all = (spellings) => fc.tuple(...spellings);

const mailbox = (address) =>
	anyCase(address).chain((text) =>
		fc.constantFrom(text, ` ${text} `, `<${text}>`, `Some One <${text}>`, `"One, Some" <${text}>`),
	);
const mailboxes = (addresses) =>
	all(addresses.map(mailbox)).chain((list) =>
		fc.constantFrom(list, list.join(', '), list.join(';'), [list.join(',')]),
	);
const addresses = (minLength) =>
	fc.subarray(
		[
			'a@ours.example',
			'b@ours.example',
			'boss@ours.example',
			'c@theirs.example',
			'd@rival.example',
		],
		{ minLength, maxLength: 3 },
	);

const segment = (name) =>
	fc.constantFrom(
		`/${name}`,
		`//${name}`,
		`/./${name}`,
		`/other/../${name}`,
		`/%${name.charCodeAt(0).toString(16)}${name.slice(1)}`,
	);

const phone = (digits) =>
	all([
		fc.constantFrom('+', '00', 'tel:+', ' +'),
		...[...digits].map((digit) => fc.constantFrom(digit, `${digit} `, `${digit}-`, `.${digit}`)),
	]).map((parts) => parts.join(''));

const isOurs = (address) => address.endsWith('@ours.example');
const isRival = (address) => address.endsWith('@rival.example');
const strictest = (block, approve, allow) =>
	block ? 'block' : approve ? 'approve' : allow ? 'allow' : 'ask';

// `expected` reads the request itself, so that verdicts which are equal and wrong do not pass.
const kinds = {
	'gmail.send': {
		rules: [
			'data.to.endsWith("@rival.example")',
			'"boss@ours.example" in recipients',
			'recipients.all(r, r.endsWith("@ours.example"))',
		],
		request: fc.record({ to: addresses(1), cc: addresses(0), bcc: addresses(0) }),
		spell: ({ to, cc, bcc }) =>
			fc.record({ to: mailboxes(to), cc: mailboxes(cc), bcc: mailboxes(bcc) }),
		expected({ to, cc, bcc }) {
			const everyone = [...to, ...cc, ...bcc];
			return strictest(
				to.some(isRival),
				everyone.includes('boss@ours.example'),
				everyone.every(isOurs),
			);
		},
	},
	'google_calendar.create_event': {
		rules: [
			'recipients.exists(r, r.endsWith("@rival.example"))',
			'size(data.attendees) > 2',
			'data.attendees.all(a, a.email.endsWith("@ours.example"))',
		],
		request: addresses(1),
		spell: (guests) =>
			fc.record({
				title: fc.constant('Call'),
				start: fc.constantFrom('2027-03-02T09:00:00+01:00', '2027-03-02 09:00'),
				end: fc.constant('2027-03-02T10:00'),
				attendees: fc.oneof(
					mailboxes(guests),
					all(guests.map((guest) => fc.record({ email: mailbox(guest) }))),
				),
			}),
		expected: (guests) => strictest(guests.some(isRival), guests.length > 2, guests.every(isOurs)),
	},
	'custom_api.request': {
		rules: [
			'data.path.startsWith("/admin") || data.method == "DELETE"',
			'data.query.limit > 10',
			'data.path.startsWith("/notes/") && data.method != "PUT"',
		],
		request: fc.record({
			method: fc.constantFrom('post', 'put', 'delete'),
			folder: fc.constantFrom('admin', 'notes', 'orders'),
			limit: fc.constantFrom(5, 50),
		}),
		spell: ({ method, folder, limit }) =>
			all([
				anyCase(method),
				segment(folder),
				segment('seven'),
				fc.constantFrom(0, 1),
				fc.constantFrom(limit, String(limit), [limit], undefined),
			]).map(([verb, head, tail, from, beside]) => ({
				api: 'shop',
				method: verb,
				path: (head + tail).slice(from) + (beside ? '' : `?limit=${limit}`),
				query: { limit: beside },
			})),
		expected: ({ method, folder, limit }) =>
			strictest(
				folder === 'admin' || method === 'delete',
				limit > 10,
				folder === 'notes' && method !== 'put',
			),
	},
	'whatsapp.send': {
		rules: [
			'data.to == "+15550100123"',
			'!data.to.startsWith("+1")',
			'"+15550100124" in recipients',
		],
		request: fc.constantFrom('15550100123', '15550100124', '15550100125', '447700900123'),
		spell: (digits) => fc.record({ to: phone(digits), text: fc.constant('Hi') }),
		expected: (digits) =>
			strictest(digits.endsWith('0100123'), digits[0] !== '1', digits.endsWith('124')),
	},
	'crm.update': {
		rules: ['data.contact_id == 1', 'data.properties.score > 5', '!has(data.properties.email)'],
		request: fc.record({
			id: fc.constantFrom(1, 2, 3),
			score: fc.constantFrom(5, 6),
			hasEmail: fc.boolean(),
		}),
		spell: ({ id, score, hasEmail }) =>
			all([
				fc.constantFrom(id, ` ${id}`),
				anyCase('score '),
				fc.constantFrom(score, String(score)),
				anyCase('email'),
			]).map(([contact_id, name, value, email]) => ({
				contact_id,
				properties: { [name]: value, ...(hasEmail && { [email]: 'a@ours.example' }) },
			})),
		expected: ({ id, score, hasEmail }) => strictest(id === 1, score > 5, !hasEmail),
	},
};

test.each(Object.entries(kinds))(
	'equal requests to %s get equal verdicts',
	async (route, { rules, request, spell, expected }) => {
		await world.useRules(
			...['block', 'approve', 'allow'].map((effect, index) => [effect, route, rules[index]]),
		);
		const respelt = request.chain((plain) => all([fc.constant(plain), spell(plain), spell(plain)]));
		const property = fc.asyncProperty(respelt, async ([plain, ...spellings]) => {
			const verdicts = await Promise.all(spellings.map((data) => world.verdict(route, data)));
			expect(verdicts).toEqual([expected(plain), expected(plain)]);
		});
		await fc.assert(property, settings);
	},
);
