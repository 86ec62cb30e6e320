import removeQuickCli from '../support/quickCli/teardown';

export default function tearDown() {
	removeQuickCli();
	return globalThis.cluster.remove();
}
