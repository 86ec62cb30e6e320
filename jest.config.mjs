export const common = {
	testMatch: ['**/*.test.ts'],
	transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
};

export default {
	...common,
	roots: ['test'],
	testPathIgnorePatterns: ['/test/e2e/', '/test/install/', '/test/postgres/'],
	testTimeout: 60_000,
	// More than two cores need, since a test spends much of its time waiting for a gateway.
	maxWorkers: 3,
	globalSetup: '<rootDir>/test/support/quickCli/setup.ts',
	globalTeardown: '<rootDir>/test/support/quickCli/teardown.ts',
	setupFiles: ['<rootDir>/test/support/quickCli/use.ts'],
};
