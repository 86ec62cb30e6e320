import type { INode } from 'n8n-workflow';
import { HermesError } from '../core/error';

export const NODE_VERSION = 2;

/** n8n drops the parameters that a description lacks, so an older node would lose its Dry Run and act. */
export function checkVersion({ name, typeVersion }: INode): HermesError | undefined {
	if (typeVersion >= NODE_VERSION) return undefined;
	return new HermesError(
		'UNSUPPORTED_VERSION',
		`The node "${name}" is version ${typeVersion}, which no longer runs. Add a new node in its place, and fill it in as the changelog of n8n-nodes-hermes shows.`,
	);
}
