import type { IHttpRequestMethods, INodePropertyRouting, PreSendAction } from 'n8n-workflow';
import { normalize } from '../hooks/postReceive/normalize';
import { addContext } from '../hooks/preSend/addContext';
import { applyPolicy } from '../hooks/preSend/applyPolicy';
import { findActions } from '../hooks/preSend/findActions';
import { validateActions } from '../hooks/preSend/validateActions';
import { dispatch } from '../hooks/send/dispatch';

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
	return routing('POST', url, [findActions, addContext, validateActions, applyPolicy, ...more]);
}
