import { existsSync, readFileSync, writeFileSync } from 'node:fs';

/** The value saved in the file by an earlier run if it is still usable, else a new one. */
export async function remember<Value>(
	file: string,
	create: () => Value | Promise<Value>,
	isUsable: (saved: Value) => boolean = () => true,
): Promise<Value> {
	if (existsSync(file)) {
		const saved = JSON.parse(readFileSync(file, 'utf8')) as Value;
		if (isUsable(saved)) return saved;
	}
	const value = await create();
	writeFileSync(file, JSON.stringify(value), { mode: 0o600 });
	return value;
}
