import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const FIXTURES = join(__dirname, '../fixtures/workflows/version-2');

/** What differs from run to run, and the text that stands for it in a pinned result. */
const CHANGING = [
	[/\b([a-z]+)_[0-9a-f]{26}\b/g, '<$1 id>'],
	[/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, '<uuid>'],
	[/\d{4}-\d\d-\d\dT[\d:.]+Z/g, '<time>'],
	[/http:\/\/127\.0\.0\.1:\d+/g, '<origin>'],
	[/"correlation_id":"\d+"/g, '"correlation_id":"<n8n execution>"'],
	[/"id":"\d+"/g, '"id":"<number>"'],
];

/** The workflows of a folder: `engine`, or `n8n` for those that sleep or have a trigger. */
export function savedWorkflows(folder) {
	return readdirSync(join(FIXTURES, folder)).map((file) =>
		JSON.parse(readFileSync(join(FIXTURES, folder, file), 'utf8')),
	);
}

/**
 * A result may gain fields, and nothing else may change. With HERMES_PIN=1, a workflow that has no
 * pinned result yet gets this one.
 */
export function expectAsPinned({ name }, result) {
	const file = join(FIXTURES, 'results', `${name}.json`);
	const steady = JSON.parse(
		CHANGING.reduce((text, change) => text.replace(...change), JSON.stringify(result)),
	);
	if (process.env.HERMES_PIN && !existsSync(file))
		writeFileSync(file, `${JSON.stringify(steady, null, '\t')}\n`);
	expect(steady).toMatchObject(JSON.parse(readFileSync(file, 'utf8')));
}
