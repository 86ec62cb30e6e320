import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../scripts/lib/paths';

const FENCED = /^( *)(`{3,}|~{3,})(\w*).*\n([^]*?)^ *\2$/gm;

/** `prose` is the text outside the fenced blocks, and `spans` is its inline code. */
export function readPage(path) {
	const text = readFileSync(join(root, path), 'utf8');
	const blocks = [...text.matchAll(FENCED)].map(({ 1: indent, 3: language, 4: body, index }) => ({
		at: `${path}:${text.slice(0, index).split('\n').length}`,
		language,
		text: body.replace(new RegExp(`^${indent}`, 'gm'), ''),
	}));
	const prose = text.replace(FENCED, '');
	return { path, text, blocks, prose, spans: spansIn(prose) };
}

export const spansIn = (text) => [...text.matchAll(/`([^`\n]+)`/g)].map((match) => match[1]);

export const pages = readdirSync(join(root, 'docs'), { recursive: true })
	.filter((file) => file.endsWith('.md'))
	.map((file) => `docs/${file}`)
	.concat('README.md', 'CHANGELOG.md')
	.map(readPage);

export const blocksIn = (language, from = pages) =>
	from.flatMap((page) => page.blocks).filter((block) => block.language === language);
