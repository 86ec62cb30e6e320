import { withoutEndSlashes } from '../../../core/url';

export type Settings = {
	host: string;
	port: number;
	/** Where people and other servers reach the gateway, if not at the address it listens on. */
	publicUrl: string | undefined;
	databaseUrl: string;
	configFile: string | undefined;
	auditKeyFile: string;
};

/** Named after a SQLite file, so that two databases in one folder do not share a checkpoint. */
function auditKeyBeside(databaseUrl: string | undefined): string {
	const isFile = databaseUrl && !databaseUrl.includes('://');
	return `${isFile ? databaseUrl.replace(/\.sqlite$/, '') : 'hermes'}.audit.pem`;
}

export function readSettings(): Settings {
	const { env } = process;
	const port = Number(env.HERMES_PORT || 7700);
	if (!Number.isInteger(port)) throw new Error('HERMES_PORT must be a port number.');
	if (env.HERMES_PUBLIC_URL && !/^https?:\/\/[^/]/.test(env.HERMES_PUBLIC_URL)) {
		throw new Error('HERMES_PUBLIC_URL must start with https:// or http://.');
	}
	return {
		host: env.HERMES_HOST || '127.0.0.1',
		port,
		publicUrl: withoutEndSlashes(env.HERMES_PUBLIC_URL ?? '') || undefined,
		databaseUrl: env.HERMES_DATABASE_URL || 'hermes.sqlite',
		auditKeyFile: env.HERMES_AUDIT_KEY_FILE || auditKeyBeside(env.HERMES_DATABASE_URL),
		configFile: env.HERMES_CONFIG || undefined,
	};
}

export function publicUrlOf({ publicUrl, host, port }: Settings): string {
	const reachable = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host;
	return publicUrl ?? `http://${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}`;
}
