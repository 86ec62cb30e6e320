import { join } from 'node:path';
import ts from 'typescript';
import { built } from '../../scripts/lib/engine/built';
import { root } from '../../scripts/lib/paths';

const VALUES = `adapterRegistry buildResult catalog compileSchema ENDPOINTS evaluatePolicy
	extractActions fingerprintOf Hermes HermesActionRouter HermesAdapterRegistry HermesApi HermesError
	HermesServiceAdapter HermesTrigger normalizeResponse parseJson readAction routeOf`.split(/\s+/);

const TYPES = `ApprovalMode Clearance ErrorBody Found HermesAction HermesCredential HermesRequest
	HermesResult HttpReply Json JsonObject Outcome Policy ResultStatus SchemaFault
	Validator`.split(/\s+/);

test('the package exports every value that it was released with', () => {
	expect(VALUES.filter((name) => built[name] === undefined)).toEqual([]);
});

test('the package exports every type that it was released with', () => {
	const { statements } = ts.createSourceFile('index.ts', ts.sys.readFile(join(root, 'index.ts')));
	const names = statements.flatMap(({ exportClause }) => exportClause.elements);
	expect(names.map(({ name }) => name.text)).toEqual(expect.arrayContaining(TYPES));
});
