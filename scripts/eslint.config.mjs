// For code that n8n never loads, so n8n's sandbox rules (no process, no timers) do not apply.
import { defineConfig, globalIgnores } from 'eslint/config';
import typescript from 'typescript-eslint';

export default defineConfig(globalIgnores(['dist']), typescript.configs.strict, {
	rules: { eqeqeq: 'error' },
});
