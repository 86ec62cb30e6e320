import base from '../../jest.config.mjs';

export default {
	...base,
	rootDir: '../..',
	roots: ['test/gateway', 'test/services', 'test/inbox', 'test/postgres'],
	testPathIgnorePatterns: [],
	globalSetup: '<rootDir>/test/postgres/setup.ts',
	globalTeardown: '<rootDir>/test/postgres/teardown.ts',
};
