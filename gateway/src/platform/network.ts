import { Agent, EnvHttpProxyAgent, fetch, type Dispatcher, type RequestInit } from 'undici';
import { name, version } from '../../package.json';
import { isLoopback } from '../../../core/url';

export const USER_AGENT = `${name}/${version}`;

/** People often leave the scheme out, as curl lets them. */
function proxyIn(variable: string): string | undefined {
	const address = process.env[variable] ?? process.env[variable.toUpperCase()];
	return address?.replace(/^(?!\w+:\/\/)(?=.)/, 'http://');
}

const direct = new Agent();
const [httpProxy, httpsProxy] = [proxyIn('http_proxy'), proxyIn('https_proxy')];
// Many proxies tunnel only to port 443, so plain HTTP is passed to them as it is.
const byEnvironment =
	httpProxy || httpsProxy
		? new EnvHttpProxyAgent({ httpProxy, httpsProxy, proxyTunnel: false })
		: direct;

export const viaProxy = (): Dispatcher => byEnvironment;

/** n8n and other receivers often share this machine, where a proxy could not find them. */
export const viaProxyUnlessLoopback = ({ hostname }: URL): Dispatcher =>
	isLoopback(hostname) ? direct : byEnvironment;

async function fetchAsGateway(
	address: string | URL,
	{ method, headers, body, signal }: RequestInit = {},
): Promise<unknown> {
	// Telegram's library has a signal of its own make, which fetch refuses.
	const stop = new AbortController();
	signal?.addEventListener('abort', () => stop.abort());
	return fetch(address, {
		method,
		headers: { 'User-Agent': USER_AGENT, ...(headers as Record<string, string>) },
		body,
		signal: stop.signal,
		dispatcher: viaProxyUnlessLoopback(new URL(address)),
	});
}

/** The `fetch` for libraries that make their own calls. */
export const sdkFetch = fetchAsGateway as typeof globalThis.fetch;
