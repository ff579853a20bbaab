// Real Chromium against real workerd. A journey fails on any console error, on any request that
// leaves loopback's two servers, and on any serious axe finding on the screen where it ends.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { ADMIN_TOKEN, product, scratchFolder, startWorkerd } from "../workerd/runtime.mjs";

export { ADMIN_TOKEN };
export const DESKTOP = { width: 1360, height: 860 };
export const PHONE = { width: 360, height: 740 };
const PATIENCE_MILLIS = 30_000;

const workerd = await startWorkerd([product({ dashboard: true })], { folder: scratchFolder() });
export const origin = workerd.origins.linkforge;

// Stands in for the sites that links lead to.
const server = createServer((_, response) => response.end("a destination")).listen(0, "127.0.0.1");
await once(server, "listening");
export const site = `http://127.0.0.1:${server.address().port}`;

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(() => Promise.all([browser.close(), workerd.miniflare.dispose(), server.close()]));

/** Calls the API, as in `call("POST /v1/links", { url })`. */
function client(headers) {
  return async (route, body) => {
    const [method, path] = route.split(" ");
    const response = await fetch(origin + path, {
      method,
      headers: { ...headers, Connection: "close" },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    assert.ok(response.ok, `${route}: ${text}`);
    return text && JSON.parse(text);
  };
}

export const operator = client({ Authorization: `Bearer ${ADMIN_TOKEN}`, "Content-Type": "application/json" });

/** Repeats assertions until they hold. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MILLIS; ; await sleep(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** Keeps the page's requests to `url` waiting, until the function that this gives is called. */
export async function held(page, url) {
  const { promise, resolve } = Promise.withResolvers();
  await page.route(url, (route) => promise.then(() => route.continue()));
  return resolve;
}

export async function assertAccessible(page) {
  await page.waitForFunction(
    () => !document.querySelector("[aria-busy=true]") && document.getAnimations().length === 0,
  );
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"], preload: false }));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
    [],
    page.url(),
  );
}

/** One person's browser, with short names for what they do in it. */
async function visitor(options, faults, refusals) {
  const context = await browser.newContext({
    viewport: DESKTOP,
    locale: "en-US",
    timezoneId: "America/New_York",
    reducedMotion: "reduce",
    permissions: ["clipboard-read", "clipboard-write"],
    // A headless browser's own name is counted as a bot's.
    userAgent: "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36",
    ...options,
  });
  context.setDefaultTimeout(PATIENCE_MILLIS);
  await context.route(
    (url) => ![origin, site].includes(url.origin),
    (route) => {
      faults.push(`a request to ${route.request().url()}`);
      return route.abort();
    },
  );
  const page = await context.newPage();
  page.on("pageerror", (error) => faults.push(error.stack));
  // The browser itself logs each answer that is no success.
  page.on("console", (message) => {
    const isExpected = refusals.some(
      (status) => message.text().startsWith("Failed to load resource") && message.text().includes(status),
    );
    if (message.type() === "error" && !isExpected) faults.push(`${message.text()} ${message.location().url}`);
  });

  const field = (label) => page.getByLabel(label, { exact: true });
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  return {
    page,
    field,
    press,
    open: (path) => page.goto(`${origin}/app/#/${path}`),
    visit: (name) => page.getByRole("link", { name, exact: true }).click(),
    see: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    unfold: (title) => page.locator("summary", { hasText: title }).click(),
    clipboard: () => page.evaluate(() => navigator.clipboard.readText()),
    slugs: async () =>
      (await page.locator("table .short-name").allTextContents()).map((name) => name.replace(/^[^/]*\//, "")),
    async signIn(key) {
      await page.goto(origin);
      await field("API key or operator token").fill(key);
      await page.keyboard.press("Enter");
      await page.getByRole("navigation", { name: "Main" }).waitFor();
    },
    /** Where a short link takes this browser. */
    async follow(url) {
      const tab = await context.newPage();
      await tab.goto(url);
      const reached = tab.url();
      await tab.close();
      return reached;
    },
    async downloaded(button) {
      const [download] = await Promise.all([page.waitForEvent("download"), press(button)]);
      return readFile(await download.path());
    },
  };
}

/**
 * A test in a tenant of its own. `refusals` are the statuses and network errors that it provokes.
 * The body gets a visitor who has not signed in yet, with the tenant's `key` and API.
 */
export function journey(name, body, { refusals = [], scopes = ["admin"], ...options } = {}) {
  test(name, async (t) => {
    const tenant = await operator("POST /v1/tenants", { name: name.slice(0, 40).trim() });
    const call = client({
      Authorization: `Bearer ${ADMIN_TOKEN}`,
      "X-Tenant": tenant.id,
      "Content-Type": "application/json",
    });
    const { key } = await call("POST /v1/keys", { name: "Tester", scopes });
    const faults = [];
    const another = async () => {
      const person = await visitor(options, faults, refusals);
      t.after(() => person.page.context().close());
      return person;
    };
    const person = await another();
    const link = (fields) => call("POST /v1/links", { url: `${site}/`, ...fields });
    await body({ ...person, tenant, key, call, link, another });
    await assertAccessible(person.page);
    assert.deepEqual(faults, []);
  });
}
