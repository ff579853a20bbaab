// What the dashboard reads unasked, and how much: D1 bills every row.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { ADMIN_TOKEN, assertAccessible, eventually, journey, operator, site } from "./harness.mjs";

const SETTLE_MILLIS = 150;

/** The parameters of each request to `path` from here on. */
function requestsTo(page, path) {
  const seen = [];
  page.on("request", (request) => {
    const url = new URL(request.url());
    if (url.pathname.startsWith(path)) seen.push(Object.fromEntries(url.searchParams));
  });
  return seen;
}

/** Moves the page's clock on in steps, each with time for the requests that it sets off. */
async function pass(page, steps, seconds) {
  for (let step = 0; step < steps; step++) {
    await page.clock.fastForward(seconds * 1000);
    await sleep(SETTLE_MILLIS);
  }
}

async function comeBack(page) {
  await page.evaluate(() => window.dispatchEvent(new Event("visibilitychange")));
  await sleep(SETTLE_MILLIS);
}

const shownClicks = (page, text) =>
  eventually(async () => assert.equal(await page.locator(".figure strong").first().textContent(), text));
const click = (call, { id }) => call("POST /v1/admin/clicks", { clicks: [{ link_id: id, time: new Date().toJSON() }] });

journey(
  "a tag's figures are read again only on demand",
  async ({ page, key, signIn, link, call, open, see, press }) => {
    const tagged = await link({ tags: ["spring"] });
    await page.clock.install();
    await signIn(key);
    await open("analytics?tag=spring");
    await page.getByRole("region", { name: "Latest clicks" }).getByText("No clicks in this period").waitFor();
    await see("None in the period before");
    const asked = [requestsTo(page, "/v1/clicks"), requestsTo(page, "/v1/stats")];
    await click(call, tagged);
    await pass(page, 3, 5);
    await comeBack(page);
    assert.deepEqual(asked, [[], []]);
    await press("Refresh");
    await shownClicks(page, "1");
  },
);

journey(
  "the live feed keeps to the period, and the one before is read again after a minute",
  async ({ page, key, signIn, link, call, open, see }) => {
    const made = await link({});
    await page.clock.install();
    await signIn(key);
    const [feed, stats] = [requestsTo(page, "/v1/clicks"), requestsTo(page, "/v1/stats")];
    const previous = () => stats.filter(({ to }) => to).length;
    await open("analytics?range=7d");
    await see("Waiting for the first click");
    await click(call, made);
    await shownClicks(page, "1");
    assert.deepEqual([...new Set(feed.map(({ from }) => from))], [stats.find(({ to }) => !to).from]);
    assert.equal(previous(), 1);

    await pass(page, 1, 61);
    await click(call, made);
    await shownClicks(page, "2");
    assert.equal(previous(), 2);
  },
);

journey(
  "a search stops after three empty pages, and a short URL needs none",
  async ({ page, key, signIn, link, field, slugs, see, press }) => {
    const { short_url: short } = await link({ slug: "old-needle" });
    const newer = await link({});
    // What the API answers while thousands of newer links hold no match, without making that many.
    let emptyPages = 0;
    await page.route(
      (url) => url.searchParams.has("q"),
      (route) => (++emptyPages <= 7 ? route.fulfill({ json: { data: [], next_cursor: newer.id } }) : route.continue()),
    );
    await signIn(key);
    await field("Search links").fill(short);
    await eventually(async () => assert.deepEqual(await slugs(), ["old-needle"]));
    assert.equal(emptyPages, 0);

    await field("Search links").fill("needle");
    for (const pages of [3, 6]) {
      await eventually(() => assert.equal(emptyPages, pages));
      await see("No match among the newer links");
      await assertAccessible(page);
      assert.equal(emptyPages, pages);
      await press("Search older links");
    }
    await eventually(async () => assert.deepEqual(await slugs(), ["old-needle"]));
  },
);

journey("the projection's health is read once, and again on demand", async ({ page, signIn, open, see, press }) => {
  await page.clock.install();
  await signIn(ADMIN_TOKEN);
  const asked = requestsTo(page, "/v1/admin/projection");
  await open("operator/health");
  await see("Unconfirmed");
  await pass(page, 2, 60);
  await comeBack(page);
  assert.equal(asked.length, 1);
  await press("Refresh");
  await eventually(() => assert.equal(asked.length, 2));
});

journey(
  "an import that stands still is asked about less often",
  async ({ page, key, signIn, open, field, press, see }) => {
    await page.clock.install();
    await signIn(key);
    await open("transfer");
    await field("File to import").setInputFiles({
      name: "links.txt",
      mimeType: "text/plain",
      buffer: Buffer.from(site),
    });
    await press("Import 1 link");
    await see("Import finished");
    const job = await (
      await page.request.get(page.url().replace("app/#/transfer", "v1/imports"), {
        headers: { Authorization: `Bearer ${key}` },
      })
    ).json();
    await page.route("**/v1/imports/*", (route) => route.fulfill({ json: { ...job, status: "running" } }));
    await page.reload();
    await see("It goes on if you leave");
    await pass(page, 3, 60);
    const asked = requestsTo(page, "/v1/imports/");
    await pass(page, 5, 2);
    assert.ok(asked.length <= 1, `${asked.length} requests`);
    await page.unrouteAll();
    await pass(page, 1, 60);
    await see("Import finished");
  },
);

journey(
  "of many tags fifty are read, and the rest are found by their start",
  async ({ page, key, signIn, link, open, field, see, slugs }) => {
    await link({ tags: Array.from({ length: 50 }, (_, index) => `a${index}`) });
    const { id } = await link({ slug: "untagged" });
    await link({ slug: "striped", tags: ["Zebra"] });
    const offered = () => page.locator("datalist option").evaluateAll((options) => options.map(({ value }) => value));
    await signIn(key);
    await page.getByPlaceholder("All tags").fill("ze");
    await eventually(async () => assert.deepEqual(await offered(), ["Zebra"]));
    await page.keyboard.press("Control+A");
    await page.keyboard.type("Zebra\n");
    await eventually(async () => assert.deepEqual(await slugs(), ["striped"]));
    await assertAccessible(page);

    await open(`links/${id}`);
    await see("QR code");
    await eventually(async () => assert.equal((await offered()).length, 50));
    await field("Tags").fill("z");
    await eventually(async () => assert.deepEqual(await offered(), ["Zebra"]));
    await field("Tags").fill("");

    await open("settings/tags");
    await see("These are the first 50");
    await field("Search tags").fill("zeb");
    await eventually(async () => assert.deepEqual(await page.locator("table .tag").allTextContents(), ["Zebra"]));
  },
);

journey(
  "of many tenants fifty are shown, and the rest are found by name",
  async ({ page, signIn, open, field, see }) => {
    for (let index = 0; index < 50; index++) await operator("POST /v1/tenants", { name: `Branch ${index}` });
    await operator("POST /v1/tenants", { name: "Zenith" });
    await signIn(ADMIN_TOKEN);
    await open("operator");
    await see("These are the first 50");
    assert.equal(await page.locator("tbody tr").count(), 50);
    await field("Search tenants").fill("zen");
    await see("Zenith");
    assert.equal(await page.locator("tbody tr").count(), 1);
  },
);
