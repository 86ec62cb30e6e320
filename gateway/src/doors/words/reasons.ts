// Why the policy decided as it did, for someone who has never seen its config.
import { TOOL_SERVICE } from '../../../../core/action';
import { reasonInStoredRule } from '../../policy/reason';
import { titleOf } from './wording';

const isTool = (route: string): boolean => route.startsWith(`${TOOL_SERVICE}.`);

/** As a part of a sentence. */
export function ruleInWords(rule: string): string {
	const { kind, detail } = reasonInStoredRule(rule);
	const grounds = {
		catalog: `“${titleOf(detail)}” ${isTool(detail) ? 'can change things, and no rule allows the call' : 'needs approval by default'}`,
		safety_level: `its risk was marked ${detail}`,
		requires_approval: 'the workflow asked for a person',
		unlisted: `nothing describes ${detail}`,
		outside: `it does not fit the rule “${detail}”`,
		repeat: 'it was a repeat',
		default: 'the policy’s default',
		named_rule: `the rule “${detail}”`,
	};
	return grounds[kind];
}

/** As a sentence on a request, with the name of the rule if a person wrote one. */
export function whyHeld(rule: string): { reason: string; ruleName?: string } {
	const { kind, detail } = reasonInStoredRule(rule);
	const reason = {
		catalog: isTool(detail)
			? 'This tool can change things, and no rule allows this call.'
			: 'An action like this always needs a person’s approval.',
		safety_level: `Its risk was marked as ${detail}.`,
		requires_approval: 'The agent or its workflow asked for a person to check it.',
		unlisted: 'Nobody has described this kind of action to Hermes.',
		outside: 'None of the rules that allow such actions fits this one.',
		repeat: 'It repeats an earlier action, or may do so.',
		default: 'The policy asks for approval of whatever no rule allows.',
		named_rule: 'The policy asks for approval.',
	}[kind];
	return kind === 'named_rule' || kind === 'outside' ? { reason, ruleName: detail } : { reason };
}
