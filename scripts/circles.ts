// Refuses a circle of imports in the shipped source. ESLint's rule for this passes over types.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { preProcessFile } from 'typescript';

const FOLDERS = ['core', 'credentials', 'descriptions', 'gateway/src', 'hooks', 'nodes'];

function importsOf(file: string): string[] {
	return preProcessFile(readFileSync(file, 'utf8'))
		.importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
		.map(({ fileName }) => join(dirname(file), fileName))
		.flatMap((path) => [`${path}.ts`, join(path, 'index.ts')].find(existsSync) ?? []);
}

const visited = new Set<string>();

function visit(file: string, importers: string[]): void {
	if (importers.includes(file)) {
		const circle = [...importers.slice(importers.indexOf(file)), file];
		console.error(`A circle of imports: ${circle.join(' > ')}`);
		process.exitCode = 1;
	}
	if (visited.has(file)) return;
	visited.add(file);
	for (const imported of new Set(importsOf(file))) visit(imported, [...importers, file]);
}

for (const folder of FOLDERS.filter(existsSync))
	for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' }).sort())
		if (name.endsWith('.ts')) visit(join(folder, name), []);
