import addFormats from 'ajv-formats';

const STOCK = addFormats.get('url') as RegExp;

function isHostAndPort(text: string): boolean {
	return /^[^:]+(?::\d{2,5})?$/.test(text) && STOCK.test(`http://${text}`);
}

/**
 * The `url` format of ajv-formats, whose own pattern takes quadratic time to look for a user name
 * and password. Here it sees only what may be the host: the start, or what follows an `@`.
 */
export function isUrl(text: string): boolean {
	const parts = /^(?:https?|ftp):\/\/(\S+)$/i.exec(text)?.[1].split('@') ?? [];
	return parts.some((part, index) => {
		const endsHost = part.includes('/') || index === parts.length - 1;
		const lacksUser = index === 1 && parts[0] === '';
		return endsHost && !lacksUser && isHostAndPort(part.split('/', 1)[0]);
	});
}
