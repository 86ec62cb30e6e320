import type { IDataObject } from 'n8n-workflow';
import type { Json } from '../core/json';
import type { HttpReply } from '../core/response';
import type { HermesResult, Outcome } from '../core/result';

/** What postReceive read from one HTTP reply. */
export type Answer = { outcome: Outcome; reply: HttpReply; retryAfter: string };

/** How a request ended, with or without a reply. */
export type Attempt = Pick<Answer, 'outcome'> &
	Partial<Answer> & { mayHaveArrived?: boolean; awaits?: string };

/** What becomes one output item. */
export type Finished = {
	result: HermesResult;
	rawResponse?: Json;
	input?: IDataObject;
	/** Which input it is for, such as "item 0" or "item 0, entry 2 of 3". */
	place?: string;
	warnings?: string[];
	/** The path of the record whose `outcome` is to replace this result after a wait. */
	awaits?: string;
};
