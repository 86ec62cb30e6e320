import base from '../../jest.config.mjs';

export default {
	...base,
	rootDir: '../..',
	roots: ['test/install'],
	testPathIgnorePatterns: [],
	// An install may have to compile SQLite.
	testTimeout: 1_200_000,
	forceExit: true,
};
