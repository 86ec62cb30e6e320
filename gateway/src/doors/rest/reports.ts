import type { FastifyInstance } from 'fastify';
import type { Gateway } from '../../flows/gateway';
import { getReport } from '../../records/reports';
import { REPORTS_ENDPOINT } from '../../services/reports';
import { FORMATS } from '../../services/reports/formats';
import { CONTENT_POLICY } from '../../services/reports/html';
import { recordRoute, type ById } from './schemas';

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
			const report = await getReport(gateway.db, caller, params.id);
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
