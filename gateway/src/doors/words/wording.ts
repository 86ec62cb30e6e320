import { TOOL_SERVICE } from '../../../../core/action';
import { catalog } from '../../../../core/catalog';
import { now } from '../../platform/clock';

/** From the route, because the agent picks its own label. */
export function titleOf(route: string): string {
	const words = (catalog.get(route)?.label ?? route)
		.replace(`${TOOL_SERVICE}.`, '')
		.replace(/[_.]/g, ' ')
		.replace('whatsapp', 'WhatsApp')
		.replace(/\bapi\b/, 'API');
	return words.charAt(0).toUpperCase() + words.slice(1);
}

const relative = new Intl.RelativeTimeFormat('en');
const formats = new Map<string, Intl.DateTimeFormat>();

function formatIn(timeZone: string): Intl.DateTimeFormat {
	const format =
		formats.get(timeZone) ??
		new Intl.DateTimeFormat('en-GB', {
			day: 'numeric',
			month: 'short',
			year: 'numeric',
			hour: '2-digit',
			minute: '2-digit',
			timeZoneName: 'short',
			timeZone,
		});
	formats.set(timeZone, format);
	return format;
}

/** A page without scripts cannot know the reader's time zone, so the distance comes first. */
export function timeInWords(time: number, zone: string): { relative: string; exact: string } {
	const minutes = (time - now()) / 60_000;
	const size = Math.abs(minutes);
	const [unit, length] =
		size < 90
			? (['minute', 1] as const)
			: size < 2880
				? (['hour', 60] as const)
				: (['day', 1440] as const);
	const soon = minutes > 0 ? 'in under a minute' : 'just now';
	return {
		relative: size < 1 ? soon : relative.format(Math.round(minutes / length), unit),
		exact: formatIn(zone).format(time),
	};
}
