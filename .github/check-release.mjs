// Lists what must change before a release. It has no dependencies, so it runs before any install.
import { readFileSync } from 'node:fs';

const [tag, repository] = process.argv.slice(2);
if (!repository) {
	console.error('Usage: node .github/check-release.mjs TAG OWNER/REPOSITORY');
	process.exit(2);
}

const url = `git+https://github.com/${repository}.git`;
const PLACEHOLDER = /example\.invalid|n8n-nodes-hermes maintainers/;

function problemsOf(file) {
	const manifest = JSON.parse(readFileSync(file, 'utf8'));
	const { version, author } = manifest;
	return [
		tag !== `v${version}` && `the version is ${version}, but the tag is ${tag}.`,
		(!author || PLACEHOLDER.test(JSON.stringify(author))) &&
			"set author to the publisher's name and email address.",
		manifest.repository?.url !== url && `set repository.url to ${url}, as provenance requires.`,
	].flatMap((problem) => (problem ? `${file}: ${problem}` : []));
}

const problems = ['package.json', 'gateway/package.json'].flatMap(problemsOf);
if (problems.length > 0) {
	console.error(`${problems.join('\n')}\nSee docs/publishing.md.`);
	process.exit(1);
}
console.log(`${tag} is ready to publish.`);
