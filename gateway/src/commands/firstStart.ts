import { publicUrlOf, type Settings } from '../settings';

/**
 * Says what to do while no key can call the gateway. It makes no key itself, because a server's
 * output ends up in logs, and it uses stderr, so that stdout stays JSON lines.
 */
export function guideFirstStart(settings: Settings): void {
	const command = `${process.env.npm_command === 'exec' ? 'npx ' : ''}hermes-gateway`;
	console.error(`
The gateway is running, but nothing has a key to it yet. Leave it running, and open a second
terminal in ${process.cwd()}, with the same HERMES_ variables if you set any.

1. Make a key for n8n:

     ${command} keys create --name n8n --role agent

2. In n8n, create a credential of the type "Hermes API", and paste in:

     Base URL         ${publicUrlOf(settings)}
     Authentication   Bearer Token
     API Key          the key from step 1

   If n8n runs in Docker or on another machine, use the address at which it reaches the gateway.

3. Make a link to the approval inbox for each person who decides:

     ${command} approvers invite --name "Your name"
`);
}
