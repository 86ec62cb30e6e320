import { sizeOf } from '../forModel';
import type { JsonObject } from '../json';
import { descriptionIn } from '../offers';
import { argumentsOf } from './arguments';
import { RESERVED_TOOLS } from './names';

/** OpenAI refuses a request with more. */
const MOST_TOOLS = 128;
/** About 25,000 tokens, in every turn. */
const MOST_KB = 100;

/** `routes` has the schemas of each route that is a tool. */
export function toolListWarnings(routes: JsonObject[][]): string[] {
	const shown = routes.map((schemas) => [descriptionIn(schemas), argumentsOf(schemas).schema]);
	const kB = Math.round(sizeOf(shown) / 1000);
	if (routes.length + RESERVED_TOOLS.length <= MOST_TOOLS && kB <= MOST_KB) return [];
	return [
		`As tools, the ${routes.length} routes take about ${kB} kB. More than ${MOST_TOOLS - RESERVED_TOOLS.length} routes or ${MOST_KB} kB is too much for many models. Name fewer under operations, or give each agent only the tools that it needs.`,
	];
}
