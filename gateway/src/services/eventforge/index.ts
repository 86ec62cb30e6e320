import type { Service } from '../service';
import { autoStart } from './autoStart';
import { commands } from './commands';
import { turnContext } from './context';
import { operations } from './operations';
import { settings, type Plane } from './settings';
import { chat } from './views';
import { watchEvents } from './watch';

export const eventforge: Service<Plane> = {
	settings,
	operations,
	job: watchEvents,
	start: autoStart,
	commands,
	chat,
	turnContext,
};
