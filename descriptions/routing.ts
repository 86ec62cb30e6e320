import type { IHttpRequestMethods, INodePropertyRouting, PreSendAction } from 'n8n-workflow';
import { applyPolicy } from '../nodes/Hermes/hooks/applyPolicy';
import { dispatch } from '../nodes/Hermes/hooks/dispatch';
import { findActions } from '../nodes/Hermes/hooks/findActions';
import { normalize } from '../nodes/Hermes/hooks/normalize';
import { validateActions } from '../nodes/Hermes/hooks/validateActions';

/**
 * A preSend hook can only change a request or throw. Refusing with a full result, retrying and
 * keeping order need the pagination hook, which may send any number of requests, or none.
 */
export function routing(
	method: IHttpRequestMethods,
	url: string,
	preSend: PreSendAction[],
): INodePropertyRouting {
	return {
		request: { method, url },
		send: { preSend, paginate: true },
		operations: { pagination: dispatch },
		output: { postReceive: [normalize] },
	};
}

export function actionRouting(url: string, ...more: PreSendAction[]): INodePropertyRouting {
	return routing('POST', url, [findActions, validateActions, applyPolicy, ...more]);
}
