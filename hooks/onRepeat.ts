// On Repeat with its fields and its time, for the node and the guard.
import { HermesError } from '../core/error';
import { textOf, type JsonObject } from '../core/json';
import { splitList } from '../core/patterns';
import { fieldsIn } from '../core/repeats';

/** As the API takes it. */
export type OnRepeat = {
	on_repeat: 'approve' | 'replay';
	repeat_same?: string[];
	repeat_within?: string;
};

export function onRepeatIn({ onRepeat, repeatSame, repeatWithin }: JsonObject): OnRepeat | 'run' {
	if (onRepeat === 'run') return onRepeat;
	const fields = fieldsIn(splitList(textOf(repeatSame)));
	return {
		on_repeat: onRepeat === 'replay' ? 'replay' : 'approve',
		repeat_same: fields.length > 0 ? fields : undefined,
		repeat_within: textOf(repeatWithin).trim().replace(/^12h$/, '') || undefined,
	};
}

/** Fields or a time that nothing would heed must not pass for protection. */
export function checkHeeded(
	onRepeat: OnRepeat | 'run' | undefined,
	hasGateway: boolean,
): HermesError | undefined {
	if (
		hasGateway ||
		typeof onRepeat !== 'object' ||
		!(onRepeat.repeat_same ?? onRepeat.repeat_within)
	)
		return undefined;
	const message =
		'Repeat Fields and Repeat Within need a Hermes gateway as new as this node, so nothing was done.';
	return new HermesError('UNSUPPORTED_FEATURE', message);
}
