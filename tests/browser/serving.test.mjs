import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { journey, origin, site } from "./harness.mjs";

journey("the root and /app lead to the dashboard, under a strict policy", async ({ page, see }) => {
  for (const path of ["/", "/app"]) {
    const response = await page.goto(origin + path);
    assert.equal(page.url(), `${origin}/app/`);
    assert.match(
      response.headers()["content-security-policy"],
      /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
    );
    await see("Sign in to LinkForge");
  }
});

journey("the assets swallow no short link", async ({ link, follow, signIn, key }) => {
  await signIn(key);
  for (const slug of ["apps", "app.js", "index.html", "index", "_headers", "icon.svg", "static/app", "404.html"]) {
    await link({ slug, url: `${site}/${slug}` });
    assert.equal(await follow(`${origin}/${slug}`), `${site}/${slug}`);
  }
  assert.equal((await fetch(`${origin}/app/missing`)).status, 404);
});

journey(
  "a browser that has followed a link sees its edit and its deletion",
  async ({ page, link, call }) => {
    // While any route is set, the browser keeps no cache.
    await page.context().unrouteAll();
    const { id, short_url: short } = await link({ url: `${site}/before` });
    const reached = async () => (await page.goto(short)).url();
    assert.equal(await reached(), `${site}/before`);
    await call(`PATCH /v1/links/${id}`, { url: `${site}/after` });
    assert.equal(await reached(), `${site}/after`);
    await call(`DELETE /v1/links/${id}`);
    assert.equal((await page.goto(short)).status(), 410);
    await page.goto(origin);
  },
  { refusals: [410] },
);

journey("the first load is at most 100 KB gzipped", async ({ page, signIn, key, see }) => {
  const bodies = new Map();
  page.on("response", (response) => response.url().includes("/app/") && bodies.set(response.url(), response.body()));
  await signIn(key);
  await see("No links yet");
  await page.evaluate(() => document.fonts.ready.then(() => true));
  for (const ending of ["/", ".js", ".css", ".woff2"])
    assert.ok(
      [...bodies.keys()].some((url) => url.endsWith(ending)),
      ending,
    );
  const bytes = (await Promise.all(bodies.values())).reduce((sum, body) => sum + gzipSync(body).length, 0);
  assert.ok(bytes <= 100_000, `${bytes} bytes`);
});
