import nativeCases from '../fixtures/agent-outputs-native-formats.json';
import cases from '../fixtures/agent-outputs.json';
import { useApi } from '../support/node';

const api = useApi();

// Model-written replies, after public bug reports, each with its right reading.
test.each([...cases, ...nativeCases])(
	'$name: $why',
	async ({ item, expect: { actions, error } }) => {
		const parameters = {
			operation: 'validateAction',
			advancedOptions: { useBuiltInCatalog: false, localOnly: true },
		};
		const results = await api.results(parameters, [item]);

		if (error) expect(results).toMatchObject([{ success: false, error: { code: error } }]);
		else expect(results.map(({ result }) => result.proposed_action)).toEqual(actions);
	},
);
