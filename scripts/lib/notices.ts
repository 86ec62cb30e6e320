import type { Metafile } from 'esbuild';
import { readdirSync, readFileSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { root } from './paths';

/** The licences of the packages in a bundle, as a comment. They ask to travel with their code. */
export function noticesFor({ inputs }: Metafile): string {
	const folders = Object.keys(inputs).flatMap(
		(file) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
	);
	const notices = [...new Set(folders)].map((folder) => {
		const licence = readdirSync(resolve(root, folder)).find((name) => /^licen[cs]e/i.test(name));
		const read = (name: string): string => readFileSync(resolve(root, folder, name), 'utf8');
		const text = licence ? read(licence) : `Licence: ${JSON.parse(read('package.json')).license}`;
		return `${basename(folder)}\n\n${text.trim()}`;
	});
	return `\n${notices.join('\n\n').replace(/^/gm, '// ')}\n`;
}
