import { HermesError } from '../../core/error';
import { refusalOutcome } from '../../core/result';
import { neverArrived } from '../../core/retry';
import { wasConnecting, type RequestError } from '../n8nInternals';
import type { Attempt } from '../results';

/** Only the code is kept: the client's error holds the request, and with it the API key. */
export function networkFailure(error: RequestError): Attempt {
	const cause = String(error.cause?.code ?? error.httpCode ?? 'unknown');
	const fault = /ECONNABORTED|ETIMEDOUT/.test(cause)
		? new HermesError('TIMEOUT', 'The API did not answer in time.', { cause })
		: new HermesError('NETWORK_ERROR', `The connection to the API failed (${cause}).`, { cause });
	const mayHaveArrived = !neverArrived(cause, wasConnecting(error));
	return { outcome: refusalOutcome(fault), mayHaveArrived };
}
