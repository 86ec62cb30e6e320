import { Eta } from 'eta';
import type { FastifyReply } from 'fastify';
import { fileURLToPath } from 'node:url';
import { plainName } from '../../policy/caller';
import type { OpenCounts } from '../../records/health';
import { gistOfData } from '../words/gist';
import { highlightedText, visibleText } from '../words/visible';
import { timeInWords } from '../words/wording';

declare module 'fastify' {
	interface FastifyInstance {
		/** The inbox's path as a browser sees it, with the prefix of the public URL. */
		inboxPath: string;
		timeZone: () => string;
	}
	interface FastifyRequest {
		/** For the tabs. */
		counts?: OpenCounts;
		isAdmin: boolean;
	}
}

export const PAGE_SIZE = 20;

/** The build copies this folder next to the bundle. */
export const VIEWS = fileURLToPath(new URL('views', import.meta.url));

const eta = new Eta({ views: VIEWS, cache: true, escapeFunction: visibleText });

export function sendPage(reply: FastifyReply, view: string, data: object = {}): FastifyReply {
	const { caller, counts, isAdmin } = reply.request;
	const zone = reply.server.timeZone();
	const shared = {
		base: reply.server.inboxPath,
		viewer: caller?.name,
		counts,
		isAdmin,
		csrf: caller && reply.generateCsrf(),
		highlighted: highlightedText,
		gistOfData,
		plainName,
		zone,
		time: (time: number) => timeInWords(time, zone),
	};
	return reply.type('text/html; charset=utf-8').send(eta.render(view, { ...shared, ...data }));
}

export function redirectTo(reply: FastifyReply, path: string): FastifyReply {
	return reply.redirect(reply.server.inboxPath + path, 303);
}
