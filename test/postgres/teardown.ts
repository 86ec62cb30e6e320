export default function tearDown() {
	return globalThis.cluster.remove();
}
