import type { FastifyInstance } from 'fastify';
import type { Gateway } from '../../gateway';
import { recordRoute, type ById } from '../../http/schemas';
import { getRecord } from '../../store/records';
import type { StoredRow } from '../stored';
import { FORMATS, type Format } from './formats';
import { CONTENT_POLICY } from './html';

/** `content` is the text as a JSON string, since PostgreSQL cannot store a NUL. */
type ReportRow = StoredRow & { format: Format; content: string };

export const REPORTS_ENDPOINT = '/v1/reports';

export function reportRoutes(app: FastifyInstance, gateway: Gateway): void {
	const { schema } = recordRoute('Fetch a report');
	const content = Object.fromEntries(
		Object.values(FORMATS).map(({ mediaType }) => [mediaType, { schema: { type: 'string' } }]),
	);
	const response = { ...(schema?.response as object), 200: { description: 'The report', content } };

	app.get<ById>(
		`${REPORTS_ENDPOINT}/:id`,
		{ schema: { ...schema, response } },
		async ({ caller, params }, reply) => {
			const report = await getRecord<ReportRow>(gateway.db, 'reports', caller, params.id);
			const { mediaType, extension } = FORMATS[report.format];
			// Without this mark, Excel does not read a CSV file as UTF-8.
			const byteOrderMark = report.format === 'csv' ? '\ufeff' : '';
			return reply
				.headers({
					'content-type': `${mediaType}; charset=utf-8`,
					'content-disposition': `inline; filename="${report.id}.${extension}"`,
					'content-security-policy': CONTENT_POLICY,
					'x-content-type-options': 'nosniff',
					'cache-control': 'no-store',
				})
				.send(byteOrderMark + (JSON.parse(report.content) as string));
		},
	);
}
