import type { Service } from '../service';
import { operations } from './operations';
import { settings, type Plane } from './settings';

export const eventforge: Service<Plane> = {
	settings,
	operations,
};
