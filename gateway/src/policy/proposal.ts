import type { HermesError } from '../../../core/error';
import type { JsonObject } from '../../../core/json';
import { matchesPattern } from '../../../core/patterns';
import type { Subject } from '../../../core/rules/subject';
import type { PlainForm } from '../../../core/forms/plainForm';

/** An action as rules and limits see it. */
export type Proposal = {
	/** For rows. */
	subject: Subject;
	/** For CEL. `data` is the plain form, and is left out if there is none. */
	variables: {
		route: string;
		requester: string;
		environment: string;
		context: JsonObject;
		facts: JsonObject;
		now: Date;
		recipients?: string[];
		data?: JsonObject;
	};
	written: JsonObject;
	/** An error if the service cannot tell what it would send. No condition on `data` holds then. */
	form: PlainForm | HermesError;
};

export function covers(patterns: string[], route: string): boolean {
	return patterns.some((pattern) => matchesPattern(pattern, route));
}
