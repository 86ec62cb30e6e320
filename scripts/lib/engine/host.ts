import { createRequire } from 'node:module';
import { join } from 'node:path';
import { root } from '../paths';

// Loading the engine writes a config file, which must not go to the user's own ~/.n8n.
process.env.N8N_USER_FOLDER = join(root, '.hermes', 'engine');

const requireAsEngine = createRequire(require.resolve('n8n-core'));
const { Container } = requireAsEngine('@n8n/di') as { Container: Map<unknown, unknown> };
const { Logger } = requireAsEngine('@n8n/backend-common') as { Logger: unknown };

/** The arguments of every call to n8n's logger. */
export const engineLog: unknown[][] = [];
const write = (...entry: unknown[]): number => engineLog.push(entry);
const logger = { error: write, warn: write, info: write, debug: write, scoped: () => logger };
Container.set(Logger, logger);
