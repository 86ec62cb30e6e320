import { foldName } from '../../../../core/action';
import { textOf, type Json } from '../../../../core/json';
import type { ReportFormat } from '../../records/reports';
import { invalidData } from '../service';
import { toCsv } from './csv';
import { toHtml } from './html';
import { toMarkdown } from './markdown';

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
