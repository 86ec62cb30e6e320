export { HermesApi } from './credentials/HermesApi.credentials';
export { Hermes } from './nodes/Hermes/Hermes.node';
export { HermesGuard } from './nodes/HermesGuard/HermesGuard.node';
export { HermesTrigger } from './nodes/HermesTrigger/HermesTrigger.node';

export { fingerprintOf, routeOf, type HermesAction } from './core/action';
export { ENDPOINTS } from './core/api';
export { catalog } from './core/catalog';
export type { HermesCredential } from './core/credential';
export { readAction } from './core/envelope';
export { HermesError, type ErrorBody } from './core/error';
export { extractActions } from './core/extract';
export type { Found } from './core/extract/found';
export { parseJson } from './core/extract/parse';
export type { Json, JsonObject } from './core/json';
export { evaluatePolicy, type ApprovalMode, type Clearance, type Policy } from './core/policy';
export { normalizeResponse, type HttpReply } from './core/response';
export { buildResult, type HermesResult, type Outcome, type ResultStatus } from './core/result';
export {
	adapterRegistry,
	HermesActionRouter,
	HermesAdapterRegistry,
	HermesServiceAdapter,
	type HermesRequest,
} from './core/router';
export { compileSchema, type SchemaFault, type Validator } from './core/schema';
