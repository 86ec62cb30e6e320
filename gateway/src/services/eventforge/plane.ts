import type { Json, JsonObject } from '../../../../core/json';
import { checkValue } from '../../../../core/limits';
import { redactor } from '../../../../core/redact';
import { joinUrl } from '../../../../core/url';
import { callHttp, type HttpAnswer } from '../../platform/http';
import type { Plane } from './settings';

/** A list that is long, or has one entry that cannot be stored, arrives as text. */
function readLongList(body: Json): Json {
	if (typeof body !== 'string') return body;
	try {
		return (JSON.parse(body) as Json[]).filter((entry) => !checkValue(entry));
	} catch {
		return body.slice(0, 1000);
	}
}

/** One try, because the plane deduplicates next to nothing. Never throws. */
export async function callPlane(
	plane: Plane,
	method: string,
	path: string,
	body?: Json,
	timeoutMs = 10_000,
): Promise<HttpAnswer> {
	const token = process.env.EVENTFORGE_API_TOKEN?.trim();
	const headers = token ? { authorization: `Bearer ${token}` } : undefined;
	const url = joinUrl(plane.base_url, path);
	const isLong = method === 'GET';
	const answer = await callHttp({ method, url, headers, body, timeoutMs, isLong });
	if (isLong) answer.body = readLongList(answer.body);
	return token ? redactor([token])(answer) : answer;
}

/** The plane hands out every payload, also one that anybody could have posted. */
export function presentEvent(event: JsonObject): JsonObject {
	if (event.signatureStatus === 'verified') return event;
	// The paths in `redactions` are made of the payload's keys.
	const kept = Object.entries(event).filter(([key]) => key !== 'payload' && key !== 'redactions');
	return { ...Object.fromEntries(kept), payloadWithheld: true };
}
