import base from '../../jest.config.mjs';

export default { ...base, rootDir: '../..', roots: ['test/docs'], testPathIgnorePatterns: [] };
