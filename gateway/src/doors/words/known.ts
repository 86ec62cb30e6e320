import type { NewValue } from '../../flows/approvals/comparisons';
import { isAccountField, type KnownValue } from '../../policy/known';

const timesInWords = (times: number): string => (times === 1 ? 'once' : `${times} times`);

/** An account as a bank prints it. */
export const valueInWords = ({ field, value }: KnownValue): string =>
	isAccountField(field) && /^[a-z]{2}\d{2}[a-z\d]{8,30}$/.test(value)
		? value.toUpperCase().replace(/.{4}(?=.)/g, '$& ')
		: value;

export function newValueInWords(one: NewValue): string {
	const { field, per, usual } = one;
	const what = isAccountField(field) ? 'account' : field === 'recipients' ? 'recipient' : field;
	const whose = per?.replace(/^(?:context|facts)\.|[._]?(?:name|id)$/gi, '') || per;
	const start = `The ${what} “${valueInWords(one)}” is new${whose ? ` for this ${whose}` : ''}.`;
	if (!usual) return start;
	const [times, other] = [timesInWords(usual.times), `“${valueInWords(usual)}”`];
	if (!whose) return `${start} It differs from ${other}, which was used ${times}.`;
	return what === 'account'
		? `${start} This ${whose} was paid ${times} to another account: ${other}.`
		: `${start} This ${whose} had another ${what} ${times}: ${other}.`;
}
