import { snakeCase } from './text';

const wordsIn = (text: string): Set<string> => new Set(text.split(' '));

const CHANGES = wordsIn(
	'abort accept activate add append apply approve assign cancel clear confirm create deactivate decline delete deny deregister destroy disable disconnect dismiss enable erase execute insert install kick kill leave logout mark modify move notify pause publish purge reboot regenerate register reject remove rename renew reopen resend reset restart restore resume revoke rotate save send sendmail sendmessage sendmsg sendsms signout submit subscribe suspend terminate toggle unarchive unassign unblock uninstall unlink unlock unpublish unregister unsubscribe update upsert wipe withdraw',
);
/** Each is also a thing that can be read, as in `get_refund`. */
const CHANGES_OR_THINGS = wordsIn(
	'archive ban block book buy call capture change charge close complete copy deploy dial edit import invite join lock merge mute open pay post purchase put refund reply run sell set share sms start stop sync transfer trigger upload void write',
);
const READS = wordsIn(
	'check count describe details fetch find get history index info list lookup query read retrieve search show status view',
);

/** Whether a GET's name or address says that it changes something. A doubt costs only an approval. */
export function isNamedForEffect(name: string, path: string): boolean {
	const lastStep = path.split(/[?#]/)[0].split('/').findLast(Boolean) ?? '';
	const words = snakeCase(`${name} ${lastStep.replace(/\{[^{}]*\}|‹[^‹›]*›/g, '')}`).split('_');
	const has = (known: Set<string>): boolean => words.some((word) => known.has(word));
	return has(CHANGES) || (has(CHANGES_OR_THINGS) && !has(READS));
}
