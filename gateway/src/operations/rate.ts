import { HermesError } from '../../../core/error';

const MINUTE = 60_000;

/** Only keys that were accepted get a bucket, so a stranger cannot make this grow. */
const buckets = new Map<string, { tokens: number; at: number }>();

/** A token bucket that holds one minute's requests. Throws when it is empty. */
export function checkRate(key: string, perMinute: number | undefined): void {
	if (!perMinute) return;
	const now = performance.now();
	let bucket = buckets.get(key);
	if (!bucket) buckets.set(key, (bucket = { tokens: perMinute, at: now }));
	bucket.tokens = Math.min(perMinute, bucket.tokens + ((now - bucket.at) * perMinute) / MINUTE);
	bucket.at = now;
	if (bucket.tokens >= 1) return void bucket.tokens--;
	const retry_after = Math.ceil(((1 - bucket.tokens) * 60) / perMinute);
	const message = `This key may send ${perMinute} requests a minute, so this one ran nothing. Send it again in ${retry_after} s.`;
	throw new HermesError('RATE_LIMITED', message, { rule: 'requests.per_minute', retry_after });
}
