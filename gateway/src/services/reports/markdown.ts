import type { Report } from './table';

const LINE_BREAK = /\r\n|[\r\n]/;
/** Also the ":" and "." that would turn an address into a link. */
const MARKUP = /[\\`*_[\]|~#${}]|:(?=\/\/)|(?<=www)\./gi;

function escapeInline(text: string): string {
	return text
		.replace(MARKUP, '\\$&')
		.replaceAll('&', '&amp;')
		.replaceAll('<', '&lt;')
		.replaceAll('>', '&gt;');
}

/** The start of a line can also open a list, a rule, a heading or a code block. */
function escapeLine(line: string): string {
	return escapeInline(line)
		.replace(/^[-+=:]/, '\\$&')
		.replace(/^(\d+)([.)])(?=\s|$)/, '$1\\$2')
		.replace(/^[ \t]+/, (indent) => '\u00a0'.repeat(indent.length));
}

function tableRow(cells: string[]): string {
	const escaped = cells.map((cell) => escapeInline(cell).split(LINE_BREAK).join('<br>'));
	return `| ${escaped.join(' | ')} |`;
}

export function toMarkdown({ title, body, table }: Report): string {
	const heading = `# ${escapeInline(title).split(LINE_BREAK).join(' ')}`;
	// Two spaces keep a single line break.
	const text = body
		.split(LINE_BREAK)
		.map(escapeLine)
		.join('\n')
		.replace(/(?<=[^\n])\n(?=[^\n])/g, '  \n');
	const grid = table && [table.head, table.head.map(() => '---'), ...table.rows].map(tableRow);
	return `${[heading, text, grid?.join('\n')].filter(Boolean).join('\n\n')}\n`;
}
