import { Eta } from 'eta';
import { createHash } from 'node:crypto';
import type { Report } from './table';

const STYLE =
	'body{font-family:system-ui,sans-serif;margin:2rem}p,th,td{white-space:pre-wrap}table{border-collapse:collapse}th,td{border:1px solid #bbb;padding:.3rem .6rem;text-align:left;vertical-align:top}';
const STYLE_HASH = createHash('sha256').update(STYLE).digest('base64');

/** Allows the style above and nothing else. */
export const CONTENT_POLICY = `default-src 'none'; style-src 'sha256-${STYLE_HASH}'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; sandbox`;

const eta = new Eta();
const page = eta.compile(`<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title><%= it.title %></title>
<style>${STYLE}</style>
</head>
<body>
<h1><%= it.title %></h1>
<% if (it.body) { %>
<p><%= it.body %></p>
<% } if (it.table) { %>
<table>
<% if (it.table.head.some(Boolean)) { %>
<tr><% for (const cell of it.table.head) { %><th><%= cell %></th><% } %></tr>
<% } for (const row of it.table.rows) { %>
<tr><% for (const cell of row) { %><td><%= cell %></td><% } %></tr>
<% } %>
</table>
<% } %>
</body>
</html>
`);

export function toHtml(report: Report): string {
	return eta.render(page, report);
}
