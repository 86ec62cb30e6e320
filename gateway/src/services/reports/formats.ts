import { foldName } from '../../../../core/action';
import { invalidData } from '../../../../core/error';
import { textOf, type Json } from '../../../../core/json';
import { csvOf } from '../../platform/csv';
import type { ReportFormat } from '../../records/reports';
import { toHtml } from './html';
import { toMarkdown } from './markdown';
import type { Report } from './table';

export const FORMATS = {
	markdown: { render: toMarkdown, mediaType: 'text/markdown', extension: 'md' },
	html: { render: toHtml, mediaType: 'text/html', extension: 'html' },
	csv: { render: toCsv, mediaType: 'text/csv', extension: 'csv' },
};

export function formatName(value: Json | undefined): string {
	return foldName(textOf(value)).replace(/^(md)?$/, 'markdown');
}

export function readFormat(value: Json | undefined): ReportFormat {
	const name = formatName(value);
	if (!Object.hasOwn(FORMATS, name))
		throw invalidData('data.format must be markdown, html or csv.');
	return name as ReportFormat;
}

function toCsv({ table }: Report): string {
	if (!table) throw invalidData('A CSV report needs data.rows.');
	return csvOf(table.head.some(Boolean) ? [table.head, ...table.rows] : table.rows);
}
