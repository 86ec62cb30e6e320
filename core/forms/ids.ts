import { textOf, type JsonObject } from '../json';
import { reachingNobody, type PlainForm } from './plainForm';

/** For an action on one of the gateway's own records. */
export function withPlainId(data: JsonObject): PlainForm {
	return reachingNobody({ ...data, id: String(data.id).trim() });
}

/** EventForge's ids are sent in lower case. */
const IDS = ['action_id', 'forge_id', 'workflow_id', 'event_id'];

export function withPlainIds(data: JsonObject): PlainForm {
	const ids = IDS.filter((name) => data[name]).map((name) => [
		name,
		textOf(data[name]).toLowerCase(),
	]);
	return { data: { ...data, ...Object.fromEntries(ids) } };
}
