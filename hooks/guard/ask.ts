// Asking with no gateway, through one of n8n's own Send and Wait tools.
import type { HermesAction } from '../../core/action';
import { approvalRequired } from '../../core/approval';
import { HermesError } from '../../core/error';
import { fieldsOf, type Json, type JsonObject } from '../../core/json';
import type { Clearance } from '../../core/policy';
import { invalidPolicy } from '../../core/rules/unmatched';
import { unicodeEscapes } from '../../core/text';
import type { Step } from './call';
import { canSleep } from './gateway';
import type { Ran } from './ran';
import type { Guard } from './settings';
import { askNodeOf } from './tools';

/** As JSON with nothing that a chat would take for markup, a mention or a new line. */
function inert(value: Json | undefined): string {
	return JSON.stringify(value)
		.replace(/\\(.)/g, (whole, letter) =>
			letter === 'n' ? ' ⏎ ' : letter === '\\' ? '\\u005c' : whole,
		)
		.replace(/[`<>&\p{Cf}\p{Zl}\p{Zp}]/gu, unicodeEscapes);
}

function question(
	{ data, context, tool }: HermesAction,
	facts: JsonObject,
	isChat: boolean,
): string {
	const parts = {
		'Written by the agent': data,
		'What the tool will do': tool?.does,
		'From the workflow': context,
		'From the system': facts,
	};
	return Object.entries(parts)
		.flatMap(([heading, fields = {}]) => {
			const lines = Object.entries(fields)
				.map(([name, value]) => `${inert(name).slice(1, -1)}: ${inert(value)}`)
				.join('\n');
			return lines ? `${heading}:\n${isChat ? `\`\`\`\n${lines}\n\`\`\`` : lines}` : [];
		})
		.join('\n\n');
}

/** Throws a HermesError if nobody can be asked. */
export function ask(
	guard: Guard,
	action: HermesAction,
	facts: JsonObject,
	{ approvalRule = 'default', message }: Clearance,
): Step {
	const node = askNodeOf(guard.n8n);
	if (!node || !canSleep(guard)) {
		const remedy = canSleep(guard)
			? 'Give Hermes Guard a credential, connect a Send and Wait tool to its Ask input, or add a rule that allows this.'
			: 'Nothing can wait for an answer here. Give Hermes Guard a credential, or use AI Agent version 3 with a Send and Wait tool on its Ask input.';
		throw approvalRequired(
			action,
			approvalRule,
			`${message ?? ''} Nothing was done, and nobody was asked. ${remedy}`.trim(),
		);
	}
	const isChat = !('subject' in node.parameters);
	const heading = guard.title ?? `May the agent use ${action.action.replaceAll('_', ' ')}?`;
	const parameters = {
		subject: ` ${heading}`,
		// A text that started with = would be an expression.
		message: ` ${[isChat && heading, message, question(action, facts, isChat)].filter(Boolean).join('\n\n')}`,
		responseType: 'approval',
		approvalOptions: {
			values: {
				...fieldsOf(fieldsOf(node.parameters.approvalOptions).values),
				approvalType: 'double',
			},
		},
	};
	if (
		node.parameters.operation !== 'sendAndWait' ||
		/\$fromAI/i.test(JSON.stringify({ ...node.parameters, subject: '', message: '' }))
	)
		throw invalidPolicy(
			`"${node.name}" on the Ask input must be set to Send and Wait, with no field left to the model.`,
			'ask',
		);
	return { kind: 'answer', nodeName: node.name, parameters, askedIn: guard.n8n.getExecutionId() };
}

/** Gives nothing if the person approved. */
export function refusalIn(ran: Ran): HermesError | undefined {
	if ('failure' in ran)
		return new HermesError(
			'SERVICE_ERROR',
			`Nothing was done, because nobody could be asked: ${ran.failure}`,
		);
	const { approved } = fieldsOf(fieldsOf(ran.output).data);
	if (approved === true) return undefined;
	return approved === false
		? new HermesError('APPROVAL_REJECTED', 'A person rejected this, so nothing was done.')
		: new HermesError('APPROVAL_EXPIRED', 'Nobody answered in time, so nothing was done.');
}
