import type { ASTNode } from '@marcbachmann/cel-js';
import { replaceStep } from './cel';
import { textIn } from './celFields';

const RFC_3339 = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d):(\d\d)(?:\.(\d+))?(Z|[+-]\d\d(?::\d\d)?)$/;

/** A date holds neither a leap second nor less than a millisecond. */
function plainTime(text: string): string {
	const [, day, time, second, fraction = '', zone] = RFC_3339.exec(text.toUpperCase()) ?? [];
	if (!day) return text;
	const seconds = `${second === '60' ? '59' : second}.${fraction.padEnd(3, '0').slice(0, 3)}`;
	return `${day}T${time}:${seconds}${zone.length === 3 ? `${zone}:00` : zone}`;
}

function inHours(text: string): string {
	return text.replace(/(?<![\d.])([\d.]+)d/g, (_, days) => `${Number(days) * 24}h`);
}

/** Lets `timestamp` take all of RFC 3339, and `duration` days. Throws for a zone that does not exist. */
export function readTimes(node: ASTNode): void {
	if (node.op === 'rcall' && node.args[0].startsWith('get'))
		for (const timeZone of node.args[2].flatMap(textIn))
			new Date(0).toLocaleString('en-US', { timeZone });
	if (node.op !== 'call' || !['timestamp', 'duration'].includes(node.args[0])) return;
	const plain = node.args[0] === 'timestamp' ? plainTime : inHours;
	replaceStep(node, (usual) => (values, ...rest) => {
		const [value] = values as unknown[];
		return usual([typeof value === 'string' ? plain(value) : value], ...rest);
	});
}
