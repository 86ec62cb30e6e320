export default {
	roots: ['test'],
	testMatch: ['**/*.test.ts'],
	testPathIgnorePatterns: ['/test/e2e/'],
	testTimeout: 60_000,
	maxWorkers: 2,
	transform: { '\\.[jt]s$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
	// canonicalize ships only as an ES module; everything else that is built loads as it is.
	transformIgnorePatterns: ['/node_modules/(?!canonicalize/)', '/dist/'],
	moduleNameMapper: { '^canonicalize$': '<rootDir>/node_modules/canonicalize/lib/canonicalize.js' },
};
