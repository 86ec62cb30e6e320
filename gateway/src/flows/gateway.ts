import type { Logger } from 'pino';
import type { redactor } from '../../../core/redact';
import type { WithPageHosts } from '../platform/callbacks';
import type { GatewaySections } from '../platform/config/sections';
import type { Database } from '../platform/database/database';
import type { Settings } from '../platform/settings';
import type { WithIndexes } from '../policy/indexes';
import type { GatewayPolicy } from '../policy/schema';
import type { Waker } from '../records/events';
import type { Handler } from '../services/service';

export type Config = GatewaySections &
	WithPageHosts & { policy: GatewayPolicy; services: Record<string, unknown> };

/** All that follows from the config file. A reload replaces it as a whole. */
export type Configured = {
	config: Config;
	/** By route. */
	handlers: Map<string, Handler>;
	/** Mistakes that keep only some calls from working, and so do not stop the gateway. */
	faults: string[];
	redact: ReturnType<typeof redactor>;
};

/** What every door (REST, MCP, the inbox, the command line) hands to the gateway's functions. */
export type Gateway = Configured &
	Waker &
	WithIndexes & {
		settings: Settings;
		db: Database;
		log: Logger;
	};
