import { isObject } from '../../../../core/json';
import { mayHaveActed, type HttpAnswer } from '../../platform/http';
import type { ExecutionOutcome } from '../../records/executions/row';
import { failureOf, withRemedy } from '../outcome';

const THROTTLING = [130429, 131056];
const REMEDIES: Record<number, string> = {
	100: 'A value was not accepted. Check the number, the template and services.whatsapp.phone_number_id.',
	190: 'The access token has expired or is wrong. Set a new one in services.whatsapp.access_token.',
	130429: 'Too many messages are being sent at once. Try again in a moment.',
	131008: 'A required value is missing. Check the parameters of the template.',
	131026: 'The message cannot be delivered. Check that the number uses WhatsApp.',
	131047: 'This person has not written in the last 24 hours. Send an approved template instead.',
	131048: 'Meta has limited this sender over spam. Check its quality rating in WhatsApp Manager.',
	131056: 'Too many messages went to this person in a short time. Try again later.',
	132000: 'The template takes a different number of parameters. Give one for each of its places.',
};

function codeOf({ body }: HttpAnswer): number {
	return isObject(body) && isObject(body.error) ? Number(body.error.code) : 0;
}

export function isThrottled(answer: HttpAnswer): boolean {
	return !mayHaveActed(answer) && THROTTLING.includes(codeOf(answer));
}

export function failure(answer: HttpAnswer): ExecutionOutcome {
	return withRemedy(failureOf('WhatsApp', false, answer), REMEDIES[codeOf(answer)]);
}
