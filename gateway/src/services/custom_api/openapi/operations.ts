import { snakeCase } from '../../../../../core/text';
import {
	fieldsOf,
	isObject,
	sha256,
	textOf,
	type Json,
	type JsonObject,
} from '../../../../../core/json';
import { followed, type ApiDocument } from './document';

export type Operation = {
	/** In snake case, and unlike any other in its file. */
	name: string;
	method: string;
	path: string;
	/** As the file has it, with the parameters of its path. */
	definition: JsonObject & { parameters: Json[] };
};

const VERBS = ['get', 'post', 'put', 'patch', 'delete', 'head', 'options', 'trace'];

/** All that share a name get an ending, so that the file's order does not say which is which. */
function toldApart(all: Operation[], ending: (operation: Operation) => string): Operation[] {
	const counts = new Map<string, number>();
	for (const { name } of all) counts.set(name, (counts.get(name) ?? 0) + 1);
	return all.map((one) =>
		counts.get(one.name) === 1 ? one : { ...one, name: `${one.name}_${ending(one)}` },
	);
}

export function listOperations(document: ApiDocument): Operation[] {
	const paths = Object.entries(fieldsOf(document.root.paths)).filter(([path]) =>
		path.startsWith('/'),
	);
	const all = paths.flatMap(([path, given]) => {
		const item = followed(document, given);
		return VERBS.filter((verb) => isObject(item[verb])).map((verb) => {
			const own = fieldsOf(item[verb]);
			const nameFrom = (text: string): string => snakeCase(text.replaceAll('*', ' '));
			const parameters = [item.parameters ?? [], own.parameters ?? []].flat();
			return {
				name: nameFrom(textOf(own.operationId)) || nameFrom(`${verb} ${path}`),
				method: verb.toUpperCase(),
				path,
				definition: { ...own, parameters },
			};
		});
	});
	return toldApart(
		toldApart(all, ({ method }) => method.toLowerCase()),
		({ path }) => sha256(path).slice(0, 6),
	);
}
