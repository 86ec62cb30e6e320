import { HermesError } from '../../../../core/error';
import { textOf, type JsonObject } from '../../../../core/json';
import { publicUrlOf } from '../../settings';
import { isoTime } from '../../store/ids';
import { done, type Prepared, type Service } from '../service';
import { repeatable, storeOnce } from '../stored';
import { FORMATS, readFormat } from './formats';
import { reportRoutes, REPORTS_ENDPOINT } from './routes';
import { tableOf } from './table';

const MAX_REPORT_BYTES = 4 * 1024 * 1024;
const MAX_INLINE_BYTES = 64 * 1024;

function create({ title, body, rows, format: written, ...rest }: JsonObject): Prepared {
	const format = readFormat(written);
	const table = tableOf(Array.isArray(rows) ? rows : []);
	const text = FORMATS[format].render({ title: textOf(title), body: textOf(body), table });
	const bytes = Buffer.byteLength(text);
	if (bytes > MAX_REPORT_BYTES)
		throw new HermesError('INPUT_TOO_LARGE', 'The rendered report is larger than 4 MiB.');
	const summary = { title, format, bytes, text: bytes <= MAX_INLINE_BYTES ? text : null };
	return {
		request: { store: 'reports', ...summary },
		unused: [...(format === 'csv' && body ? ['body'] : []), ...Object.keys(rest)],
		...repeatable(async (attempt) => {
			const columns = { format, content: JSON.stringify(text) };
			const { id, created_at } = await storeOnce(attempt, 'reports', 'rep', columns);
			const url = `${publicUrlOf(attempt.gateway.settings)}${REPORTS_ENDPOINT}/${id}`;
			return done({ id, url, ...summary, created_at: isoTime(created_at) });
		}),
	};
}

export const reports: Service = {
	operations: () => ({ 'reports.create': { prepare: create } }),
	routes: reportRoutes,
};
