import type { Reader, Transaction } from '../platform/database/database';
import type { Caller } from '../policy/caller';
import { getRecord, storeOnce, type CreatedBy, type Owned } from './rows';

export type ReportFormat = 'markdown' | 'html' | 'csv';

/** `content` is the text as a JSON string, since PostgreSQL cannot store a NUL. */
type ReportRow = Owned & { format: ReportFormat; content: string };

export function addReport(
	tx: Transaction,
	createdBy: CreatedBy,
	format: ReportFormat,
	text: string,
): Promise<ReportRow> {
	return storeOnce<ReportRow>(tx, ['reports', 'rep'], createdBy, {
		format,
		content: JSON.stringify(text),
	});
}

export function getReport(reader: Reader, caller: Caller, id: string): Promise<ReportRow> {
	return getRecord<ReportRow>(reader, 'reports', caller, id);
}
