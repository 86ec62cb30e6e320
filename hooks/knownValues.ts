import { routeOf, type HermesAction } from '../core/action';
import { KNOWN_VALUES_ENDPOINT } from '../core/api';
import type { HermesCredential } from '../core/credential';
import { fieldsOf } from '../core/json';
import { findPattern } from '../core/patterns';
import type { Policy } from '../core/policy';
import { knownFieldsIn } from '../core/rules/condition';
import type { KnownAnswers } from '../core/rules/subject';
import { callApi } from './callApi';
import type { InExecution } from './n8nInternals';

/** What the gateway knows of the values that the rules ask about. With no answer, no such rule allows. */
export async function fetchKnown(
	n8n: InExecution,
	credential: HermesCredential,
	action: HermesAction,
	{ rules = [], context, facts }: Pick<Policy, 'rules' | 'context' | 'facts'>,
): Promise<KnownAnswers | undefined> {
	const fields = rules
		.filter(({ route }) => findPattern(route, [routeOf(action)]))
		.flatMap(({ conditions }) => knownFieldsIn(conditions));
	if (fields.length === 0) return undefined;
	const question = { ...action, context, facts, fields };
	const { body } = await callApi(n8n, 'POST', KNOWN_VALUES_ENDPOINT, question, credential);
	return fieldsOf(fieldsOf(body).result).known as KnownAnswers | undefined;
}
