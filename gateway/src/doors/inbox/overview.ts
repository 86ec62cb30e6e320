import type { FastifyInstance } from 'fastify';
import { catchUp } from '../../flows/activity/activity';
import type { Gateway } from '../../flows/gateway';
import { overviewOf } from '../../flows/activity/overview';
import type { CountedOutcome } from '../../records/activity/row';
import { pause, resume } from '../../records/pauses';
import { listLastingFaults } from '../../records/rests';
import { faultInWords } from '../words/faults';
import { durationInWords } from '../words/policy';
import { ruleInWords } from '../words/reasons';
import type { Form } from './form';
import { redirectTo, sendPage } from './page';
import { adminOnly } from './session';

const LABELS: Record<CountedOutcome, string> = {
	alone: 'Ran alone',
	approved: 'Approved',
	edited: 'Edited',
	rejected: 'Rejected',
	blocked: 'Blocked',
	failed: 'Failed',
	unclear: 'Unclear',
};

export function overviewPage(app: FastifyInstance, gateway: Gateway): void {
	app.get('/overview', async (_request, reply) => {
		const isCurrent = await catchUp(gateway);
		return sendPage(reply, 'overview', {
			...(await overviewOf(gateway)),
			isCurrent,
			faults: (await listLastingFaults(gateway.db)).map(faultInWords),
			labels: Object.entries(LABELS),
			ruleInWords,
			durationInWords,
		});
	});

	app.post<Form>('/pause', { preHandler: adminOnly }, async ({ caller, body = {} }, reply) => {
		await gateway.db.transaction((tx) => (body.resume ? resume : pause)(tx, caller.name));
		gateway.wake();
		return redirectTo(reply, '/overview');
	});
}
