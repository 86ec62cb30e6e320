/** As JSON, so that an agent's text cannot steer the terminal or hide from the reader. */
export function safeJson(value: unknown, indent?: number): string {
	const escape = (character: string): string =>
		character
			.split('')
			.map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
			.join('');
	return JSON.stringify(value, null, indent).replace(/[\p{Cf}\x7f-\x9f\u2028\u2029]/gu, escape);
}
