import { join } from 'node:path';

export const root = join(__dirname, '..', '..');
export const gatewayCli = join(root, 'gateway', 'dist', 'cli.js');
