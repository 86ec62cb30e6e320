import { fingerprintOf } from '../../../../core/action';
import { HermesError } from '../../../../core/error';
import { sha256 } from '../../../../core/json';
import { approvedAction, type ApprovalRow } from '../../records/approvals/row';

/**
 * A hash of what a page or a chat message shows of a request. It covers the message as well as the
 * action, because a yes lifts the limit or the repeat that the message names.
 */
export function stampOf(approval: ApprovalRow, fingerprint = fingerprintIn(approval)): string {
	return fingerprint + (approval.message ? sha256(approval.message).slice(0, 16) : '');
}

function fingerprintIn(approval: ApprovalRow): string {
	return approval.edited_data ? fingerprintOf(approvedAction(approval)) : approval.fingerprint;
}

export function checkShown(approval: ApprovalRow, stamp: string | undefined): void {
	if (!stamp || stamp === stampOf(approval)) return;
	throw new HermesError(
		'ALREADY_DECIDED',
		stamp.startsWith(fingerprintIn(approval))
			? `The reason for asking has changed since you saw this. Read it again. ${approval.message ?? ''}`.trim()
			: 'Someone has edited this since you saw it. Read it again.',
	);
}
