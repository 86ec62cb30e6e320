export default {
	roots: ['test'],
	testMatch: ['**/*.test.ts'],
	testPathIgnorePatterns: ['/test/e2e/', '/test/install/', '/test/postgres/'],
	testTimeout: 60_000,
	maxWorkers: 2,
	transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
};
