import type { FastifyInstance } from 'fastify';
import { TOOL_SERVICE } from '../../../../core/action';
import { KNOWN_VALUES_ENDPOINT } from '../../../../core/api';
import { buildResult } from '../../../../core/result';
import type { KnownField } from '../../../../core/rules/subject';
import { handlerFor } from '../../flows/actions/routeRegistry';
import type { Gateway } from '../../flows/gateway';
import { LONGEST_READING_MS, readPast } from '../../flows/policy/readPast';
import { currentDate, monotonic } from '../../platform/clock';
import type { Facts } from '../../policy/facts';
import { indexForKnown } from '../../policy/indexes';
import { proposalOf } from '../../policy/judge';
import { readKnown } from '../../records/knownValues';
import { readHttpRequest } from './actions';
import { actionRoute, bodyCheck } from './schemas';

const name = { type: 'string', minLength: 1, maxLength: 200 };
const properties = {
	fields: {
		type: 'array',
		maxItems: 20,
		items: { type: 'object', required: ['field'], properties: { field: name, per: name } },
	},
	facts: { type: 'object', description: 'What the caller has looked up, by name' },
};
const checkBody = bodyCheck(properties, ['fields']);

export function knownValueRoutes(app: FastifyInstance, gateway: Gateway): void {
	const summary = "Say which of an action's values are known, for the caller's own rules";
	app.post(KNOWN_VALUES_ENDPOINT, actionRoute(summary, 200, properties), async (http) => {
		const { caller, content } = await readHttpRequest(gateway, http);
		checkBody(http.body);
		const { fields, facts = {} } = http.body as { fields: KnownField[]; facts?: Facts };
		const { action, form, route } = content;
		const deadline = monotonic() + LONGEST_READING_MS;
		if (
			action.target_service === TOOL_SERVICE ||
			(await handlerFor(gateway.db, gateway, caller, route))
		)
			for (const one of fields) await readPast(gateway, indexForKnown(one, route), 0, deadline);
		const { subject } = proposalOf({ caller, action, form, facts, now: currentDate() });
		const known = await readKnown(gateway.db, route, subject, fields);
		return buildResult(action, { status: 'completed', result: { known } }, currentDate());
	});
}
