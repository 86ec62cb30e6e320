import { common } from '../../jest.config.mjs';

export default {
	...common,
	rootDir: '../..',
	roots: ['test/e2e'],
	testTimeout: 120_000,
	// One n8n serves every file, and it is the bottleneck.
	maxWorkers: 1,
	// A test that times out leaves its servers open, which must not hang the run.
	forceExit: true,
	globalSetup: '<rootDir>/test/e2e/support/setup.ts',
	globalTeardown: '<rootDir>/test/e2e/support/teardown.ts',
};
