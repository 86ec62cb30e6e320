import { createRequire } from 'node:module';
import type * as Package from '../../../index';
import { root } from '../paths';

/** The bundle that n8n would load, not the source. */
export const built = createRequire(__filename)(root) as typeof Package;
