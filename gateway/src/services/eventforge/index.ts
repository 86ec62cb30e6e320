import type { Service } from '../service';
import { settings, type Plane } from './settings';

export const eventforge: Service<Plane> = {
	settings,
	operations: () => ({}),
};
