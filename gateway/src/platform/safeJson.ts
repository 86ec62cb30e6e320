import { unicodeEscapes } from '../../../core/text';

/** As JSON, so that an agent's text cannot steer the terminal or hide from the reader. */
export function safeJson(value: unknown, indent?: number): string {
	return JSON.stringify(value, null, indent).replace(
		/[\p{Cf}\x7f-\x9f\u2028\u2029]/gu,
		unicodeEscapes,
	);
}
