export const common = {
	testMatch: ['**/*.test.ts'],
	// cel-js comes only as an ES module, and tests that import a service load it.
	transform: { '(\\.ts|cel-js.+\\.js)$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
	transformIgnorePatterns: ['/node_modules/(?!@marcbachmann/cel-js/)'],
};

export default {
	...common,
	roots: ['test'],
	testPathIgnorePatterns: ['/test/docs/', '/test/e2e/', '/test/install/', '/test/postgres/'],
	testTimeout: 60_000,
	// More than two cores need, since a test spends much of its time waiting for a gateway.
	maxWorkers: 3,
	// A worker has 600 MB to free after 50 files, which can outlast the default. An open handle still shows.
	workerGracefulExitTimeout: 5000,
	globalSetup: '<rootDir>/test/support/quickCli/setup.ts',
	globalTeardown: '<rootDir>/test/support/quickCli/teardown.ts',
	setupFiles: ['<rootDir>/test/support/quickCli/use.ts'],
};
