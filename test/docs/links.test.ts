import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { root } from '../../scripts/lib/paths';
import { pages, readPage } from '../support/pages';

/** As GitHub makes them from the headings. */
function anchorsOf(path) {
	return (readPage(path).prose.match(/(?<=^#+ ).*/gm) ?? []).map((heading) =>
		heading
			.toLowerCase()
			.replace(/[^\p{L}\d _-]/gu, '')
			.replaceAll(' ', '-'),
	);
}

function resolves(from, link) {
	const [file, anchor] = link.split('#');
	const path = file ? join(dirname(from), file) : from;
	return existsSync(join(root, path)) && (!anchor || anchorsOf(path).includes(anchor));
}

const linking = [...pages, ...['CONTRIBUTING.md', 'examples/README.md'].map(readPage)];

test.each(linking)('$path: each relative link and anchor resolves', ({ path, prose }) => {
	const links = prose.replace(/`[^`\n]+`/g, '').match(/(?<=\]\()(?![a-z]+:)[^)\s]+/g) ?? [];
	expect(links.filter((link) => !resolves(path, link))).toEqual([]);
});
