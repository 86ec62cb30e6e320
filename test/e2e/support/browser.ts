/** A page of the editor, signed in as the client is. */
export async function openEditor(browser, client, path) {
	const page = await browser.newPage({ viewport: { width: 1440, height: 1100 } });
	const [name, value] = client.cookie.split('=');
	await page.context().addCookies([{ name, value, url: client.url }]);
	await page.goto(client.url + path);
	return page;
}
