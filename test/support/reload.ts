import { until } from './until';

/** Gives a running gateway another config, and fails if it does not take it. */
export async function reload(gateway, config) {
	gateway.writeConfig(config);
	const seen = gateway.log.length;
	gateway.child.kill('SIGHUP');
	const said = await until(() => /The config was.*/.exec(gateway.log.slice(seen)));
	expect(said[0]).toMatch(/^The config was reloaded/);
}
