import { benchAirline } from './airline';
import { benchExtract } from './extract';
import { benchGateway } from './gateway';
import { benchLimits } from './limits';
import { onPostgres } from './load';
import { benchPostgres } from './postgres';
import { benchGrowth } from './growth';
import { benchGuard, replayThroughGuard } from './guard';
import { benchInbox } from './inbox';
import { benchNode } from './node';
import { benchPolicy } from './policy';
import { benchRepeats } from './repeats';

const BENCHMARKS: Record<string, () => Promise<void>> = {
	extract: benchExtract,
	node: benchNode,
	guard: benchGuard,
	gateway: benchGateway,
	policy: benchPolicy,
	postgres: benchPostgres,
	limits: benchLimits,
	growth: benchGrowth,
	'growth-postgres': () => onPostgres(benchGrowth),
	repeats: benchRepeats,
	'repeats-postgres': () => onPostgres(benchRepeats),
	inbox: benchInbox,
};

async function main(names: string[]): Promise<void> {
	if (names[0] === 'airline') return benchAirline(names[1]);
	if (names[0] === 'airline-guard') return benchAirline(names[1], replayThroughGuard);
	for (const name of names.length > 0 ? names : Object.keys(BENCHMARKS)) {
		if (!BENCHMARKS[name])
			throw new Error(
				`Choose from: ${Object.keys(BENCHMARKS).join(', ')}, airline FILE, airline-guard FILE.`,
			);
		console.log(`\n${name}\n`);
		await BENCHMARKS[name]();
	}
}

void main(process.argv.slice(2));
