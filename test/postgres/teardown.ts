import removeQuickCli from '../support/quickCli/teardown';

export default function tearDown() {
	removeQuickCli();
	globalThis.bouncer?.stop();
	return globalThis.cluster.remove();
}
