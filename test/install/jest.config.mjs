import { common } from '../../jest.config.mjs';

export default {
	...common,
	rootDir: '../..',
	roots: ['test/install'],
	// An install may have to compile SQLite.
	testTimeout: 1_200_000,
	forceExit: true,
};
