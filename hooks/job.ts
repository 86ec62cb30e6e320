// What preSend hands to the pagination hook, and that hook to postReceive.
import type { IHttpRequestMethods } from 'n8n-workflow';
import type { HermesAction } from '../core/action';
import type { HermesError } from '../core/error';
import type { Json, JsonObject } from '../core/json';
import type { HttpReply } from '../core/response';
import { refusalOutcome, type Outcome } from '../core/result';
import type { OnRepeat } from './onRepeat';
import type { Item } from './run';

export type ApiRequest = {
	method: IHttpRequestMethods;
	/** Below the base URL, with any query. */
	path: string;
	/** The Hermes endpoint that the path amounts to, or '' for any other. */
	endpoint: string;
	/** Text is sent unchanged; an object is given its key and correlation id first. */
	body?: string | JsonObject;
	headers?: Record<string, string>;
	/** The API is known to honour the key, so the request may be retried although nobody supplied one. */
	isRepeatable?: boolean;
	/** The request is for a list, of which at most this many records are wanted. */
	mostRecords?: number;
};

/** The action, or the draft that is none. A read changes nothing, so it is always sent afresh. */
type About = { action?: HermesAction; draft?: Json; isRead?: boolean };

/** Nothing is sent. `valid` is the one yes that needs no request: that of Local Only. */
export type Refused = About & { kind: 'refused' | 'valid'; outcome: Outcome };
/** `rule` names why a person is needed. */
export type Ask = About & { kind: 'ask'; action: HermesAction; request: ApiRequest; rule: string };
type Send = About & {
	kind: 'send';
	request: ApiRequest;
	/** The node's rules want a person: the request is a dry run, or the API is to verify an approval. */
	needsApproval?: boolean;
	/** What follows if the API holds the action, and was not told to ask by itself. */
	ifHeld?: Ask | Refused;
};
export type Decision = Refused | Send | Ask;

export type Ids = { idempotency_key: string; correlation_id: string };

/** A decision with the names that it goes by. A step gives one result, or one for each record of a list. */
export type Step = {
	decision: Decision;
	ids: Ids;
	/** A key that the builder or the action chose, which shows that the API honours keys. */
	suppliedKey: string;
	/** The same in each try of Retry On Fail. */
	generatedKey: string;
	/** Which input the step is for, such as "item 0" or "item 0, entry 2 of 3". */
	place: string;
};

/** What the node does about an action that needs a person. */
export type Asking = {
	mode: 'returnStatus' | 'request' | 'requestAndWait' | 'review';
	/** How the actions of the whole run are put to a person. */
	grouping: 'each' | 'batch' | 'plan';
	title?: string;
	/** Left out where a person is always asked. */
	onRepeat?: OnRepeat | 'run';
	/** Where the API wakes the execution, if that is to sleep. */
	resumeUrl?: string;
};

/** All that is to be done for one item. */
export type Job = {
	item: Item;
	steps: Step[];
	asking: Asking;
	/** The Hermes endpoint by which replies are read, or '' if a `status` in them belongs to a record. */
	endpoint: string;
	/** The API takes batches and plans. */
	canGroup: boolean;
	/** The request is made of the node's own fields, so a fault in it is the builder's to fix. */
	isFromFields: boolean;
	/** Entries of the policy that match no known route. */
	warnings: string[];
};

/** How a request ended. There is no reply if the connection failed or nothing was sent. */
export type Answer = {
	outcome: Outcome;
	reply?: HttpReply & { retryAfter: string };
	warnings?: string[];
};

/** How a step ended. `step.decision` is the one that was carried out. */
export type Ending = Answer & { step: Step };

/** By n8n's object for the item, and by its request: the pagination hook gets only the latter. */
export const jobs = new WeakMap<object, Job>();

export function refused(error: HermesError, about: About = {}, status?: 'invalid'): Refused {
	return { ...about, kind: 'refused', outcome: refusalOutcome(error, status) };
}
