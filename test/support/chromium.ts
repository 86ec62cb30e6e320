import { executablePath, REMEDY } from '../../scripts/lib/chromium';

export { launchChromium } from '../../scripts/lib/chromium';

/** Skips without Chromium, except in CI, where that is a failure. */
export function describeInChromium(name, tests) {
	if (executablePath || process.env.CI === 'true') return describe(name, tests);
	process.stderr.write(`Skipping "${name}": no Chromium. ${REMEDY}\n`);
	return describe.skip(name, tests);
}
