import type {
	IHttpRequestMethods,
	INodePropertyRouting,
	PostReceiveAction,
	PreSendAction,
} from 'n8n-workflow';
import { normalize } from '../hooks/postReceive/normalize';
import { applyPolicy } from '../hooks/preSend/applyPolicy';
import { findActions } from '../hooks/preSend/findActions';
import { startItem } from '../hooks/preSend/hook';
import { validateActions } from '../hooks/preSend/validateActions';
import { dispatch } from '../hooks/send/dispatch';

/** Only the pagination hook may send a request several times or not at all, as retries and refusals need. */
export function routing(
	method: IHttpRequestMethods,
	url: string,
	preSend: PreSendAction[],
	postReceive: PostReceiveAction[] = [],
): INodePropertyRouting {
	return {
		request: { method, url },
		send: { preSend: [startItem, ...preSend], paginate: true },
		operations: { pagination: dispatch },
		output: { postReceive: [normalize, ...postReceive] },
	};
}

export function actionRouting(url: string): INodePropertyRouting {
	return routing('POST', url, [findActions, validateActions, applyPolicy]);
}
