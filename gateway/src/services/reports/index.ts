import { HermesError } from '../../../../core/error';
import { reachingNobody } from '../../../../core/forms/plainForm';
import { textOf, type JsonObject } from '../../../../core/json';
import { isoTime } from '../../platform/clock';
import { publicUrlOf } from '../../platform/settings';
import { addReport } from '../../records/reports';
import { checkNotMisplaced } from '../misplaced';
import { done } from '../outcome';
import { repeatable, type Prepared, type Service } from '../service';
import { formatName, FORMATS, readFormat } from './formats';
import { tableOf } from './table';

export const REPORTS_ENDPOINT = '/v1/reports';

const MAX_REPORT_BYTES = 4 * 1024 * 1024;
const MAX_INLINE_BYTES = 64 * 1024;

function create({ title, body, rows, format: written, ...rest }: JsonObject): Prepared {
	checkNotMisplaced('body', [body ?? null, rows ?? null], rest);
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
			const { id, created_at } = await attempt.lease.whileHeld((tx) =>
				addReport(tx, attempt, format, text),
			);
			const url = `${publicUrlOf(attempt.settings)}${REPORTS_ENDPOINT}/${id}`;
			return done({ id, url, ...summary, created_at: isoTime(created_at) });
		}),
	};
}

export const reports: Service = {
	isOwnRecords: true,
	handlers: () => ({
		'reports.create': {
			plainForm: (data) => reachingNobody({ ...data, format: formatName(data.format) }),
			prepare: create,
		},
	}),
};
