// Runs the joined script beside it as if it were the built command, with V8's code from its first run.
const { existsSync, readFileSync, writeFileSync } = process.getBuiltinModule('node:fs');
const { createRequire } = process.getBuiltinModule('node:module');
const { dirname, join } = process.getBuiltinModule('node:path');
const { pathToFileURL } = process.getBuiltinModule('node:url');
const { Script } = process.getBuiltinModule('node:vm');

const filename = join(__dirname, 'joined.js');
const cache = join(__dirname, 'joined.cache');
const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
if (!cachedData) process.on('exit', () => writeFileSync(cache, script.createCachedData()));

const { original, run } = script.runInThisContext();
run(createRequire(original), pathToFileURL(original).href, dirname(original));
