import type { IHttpRequestMethods, INodePropertyRouting, PreSendAction } from 'n8n-workflow';
import { applyPolicy } from '../hooks/preSend/applyPolicy';
import { dispatch } from '../hooks/send/dispatch';
import { findActions } from '../hooks/preSend/findActions';
import { normalize } from '../hooks/postReceive/normalize';
import { validateActions } from '../hooks/preSend/validateActions';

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
