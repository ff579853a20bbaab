import assert from "node:assert/strict";
import { assertAccessible, eventually, journey, origin, PHONE, site } from "./harness.mjs";

journey(
  "paste and Enter shorten; the click shows; an edit leads elsewhere",
  async ({ page, key, signIn, clipboard, follow, see, visit, field, press }) => {
    await signIn(key);
    await see("No links yet");
    await page.evaluate((url) => navigator.clipboard.writeText(url), `${site}/first`);
    await page.keyboard.press("Control+V");
    await page.keyboard.press("Enter");
    await see("is on your clipboard");
    const short = await clipboard();
    assert.match(short, new RegExp(`^${origin}/\\w{7}$`));

    await visit("Customize");
    await page.getByRole("navigation", { name: "This link" }).getByText("Analytics").click();
    await see("Waiting for the first click");
    assert.equal(await follow(short), `${site}/first`);
    await eventually(async () => assert.equal(await page.locator(".figure strong").first().textContent(), "1"));

    await visit("Details");
    await field("Destination URL").fill(`${site}/second`);
    await press("Save changes");
    await see("Saved.");
    assert.equal(await follow(short), `${site}/second`);
  },
);

journey(
  "a refused URL is explained beside the box, and a bare host gets its scheme",
  async ({ page, key, signIn, field, call, clipboard, see }) => {
    await signIn(key);
    await page.evaluate(() => navigator.clipboard.writeText("kept"));
    await field("URL to shorten").fill("javascript:void(0)");
    await page.keyboard.press("Enter");
    await page.locator("[aria-invalid=true] + .note", { hasText: "javascript" }).waitFor();
    assert.equal(await clipboard(), "kept");

    await field("URL to shorten").fill("example.com/page");
    await page.keyboard.press("Enter");
    await see("is on your clipboard");
    assert.deepEqual(
      (await call("GET /v1/links")).data.map(({ url }) => url),
      ["https://example.com/page"],
    );
  },
  { refusals: ["422"] },
);

journey("search and filters are kept in the address", async ({ page, key, signIn, link, field, slugs, see, visit }) => {
  await link({ slug: "red-hat", tags: ["wear"] });
  await link({ slug: "red-tent" });
  await link({ slug: "blue-hat", tags: ["wear"], status: "disabled" });
  await signIn(key);
  await see("red-tent");
  await page.keyboard.press("/");
  await page.keyboard.type("red-");
  await eventually(async () => assert.deepEqual(await slugs(), ["red-tent", "red-hat"]));
  await field("Tag").selectOption("wear");
  await page.reload();
  await eventually(async () => assert.deepEqual(await slugs(), ["red-hat"]));
  assert.equal(await field("Search links").inputValue(), "red-");

  await page.locator("table .short-name").click();
  await page.locator(".back").click();
  await field("Status").selectOption("disabled");
  await see("No link matches");
  await visit("Clear filters");
  await eventually(async () =>
    assert.deepEqual([(await slugs()).length, await field("Search links").inputValue()], [3, ""]),
  );
});

journey(
  "a selection is tagged, disabled and deleted, and each is undone",
  async ({ page, key, signIn, link, field, press, see, call }) => {
    for (const slug of ["pick-a", "pick-b", "pick-c", "pick-d"])
      await link({ slug, tags: slug === "pick-b" ? ["old"] : [] });
    const state = async () =>
      (await call("GET /v1/links")).data.map(({ slug, status, tags }) => [slug.at(-1), status, ...tags].join(" "));
    const before = await state();
    await signIn(key);
    const onThree = async (act, message, after) => {
      await field("Select pick-a").click();
      await field("Select pick-c").click({ modifiers: ["Shift"] });
      await see("3 selected");
      await act();
      await see(message);
      assert.deepEqual(await state(), after);
      await (message.startsWith("Disabled") ? page.keyboard.press("Control+z") : press("Undo"));
      await page.getByText(message).waitFor({ state: "detached" });
      await page.locator(".toast").waitFor();
      assert.deepEqual(await state(), before);
    };
    const tag = async () => {
      await press("Tag");
      await field("Tags to add").fill("new");
      await field("Tags to remove").selectOption("old");
      await assertAccessible(page);
      await press("Apply");
    };
    await onThree(tag, "Changed the tags of 3 links", ["d active", "c active new", "b active new", "a active new"]);
    await onThree(() => press("Disable"), "Disabled 3 links", [
      "d active",
      "c disabled",
      "b disabled old",
      "a disabled",
    ]);
    await onThree(() => press("Delete"), "Deleted 3 links", ["d active"]);
  },
);

journey(
  "tagging a selection does not overwrite a colleague's tags",
  async ({ key, signIn, link, field, press, see, call }) => {
    const { id } = await link({ slug: "shared" });
    await signIn(key);
    await field("Select shared").click();
    await call(`PATCH /v1/links/${id}`, { tags: ["theirs"] });
    await press("Tag");
    await field("Tags to add").fill("mine");
    await press("Apply");
    await see("1 link could not be changed");
    assert.deepEqual((await call(`GET /v1/links/${id}`)).tags, ["theirs"]);
  },
);

journey("a long list scrolls to its end with few rows in the page", async ({ page, key, signIn, call, slugs }) => {
  await call("POST /v1/links/bulk", {
    create: Array.from({ length: 500 }, (_, index) => ({ slug: `long-${index}`, url: site })),
  });
  await signIn(key);
  await eventually(async () => {
    await page.evaluate(() => window.scrollTo(0, document.body.scrollHeight));
    assert.equal((await slugs()).at(-1), "long-0");
  });
  await eventually(async () => assert.ok((await slugs()).length <= 150));
  await page.evaluate(() => window.scrollTo(0, 0));
  await eventually(async () => assert.equal((await slugs())[0], "long-499"));
});

journey("a search reads on past pages that are empty", async ({ page, key, signIn, link, field, slugs }) => {
  await link({ slug: "needle" });
  const newer = await link({});
  // What the API answers when the newest 15,000 links hold no match, without making that many.
  await page.route(
    (url) => url.searchParams.has("q") && !url.searchParams.has("cursor"),
    (route) => route.fulfill({ json: { data: [], next_cursor: newer.id } }),
  );
  await signIn(key);
  await field("Search links").fill("needle");
  await eventually(async () => assert.deepEqual(await slugs(), ["needle"]));
});

journey(
  "on a phone the longest slug is whole, and markup stays text",
  async ({ page, key, signIn, link, see }) => {
    const [slug, markup] = ["w".repeat(128), "<img src=x onerror=alert(1)>"];
    await link({ slug, title: markup, tags: [markup] });
    await signIn(key);
    await see(slug);
    const { x, width } = await page.locator("table .short-name").boundingBox();
    assert.ok(x >= 0 && x + width <= PHONE.width);
    assert.equal(await page.locator("table").getByText(markup).count(), 2);
    assert.equal(await page.locator("table img").count(), 0);
  },
  { viewport: PHONE },
);

journey(
  "a list that cannot be read says so, and can be tried again",
  async ({ page, key, signIn, link, see, press }) => {
    await link({ slug: "back-again" });
    await page.route("**/v1/links?*", (route) => route.abort());
    await signIn(key);
    await see("The server cannot be reached");
    await page.unrouteAll();
    await press("Try again");
    await see("back-again");
  },
  { refusals: ["ERR_FAILED"] },
);

journey("a link whose cap is reached shows as used up", async ({ page, key, signIn, link, follow }) => {
  for (const [max_clicks, visits] of [
    [2, 2],
    [2, 1],
  ]) {
    const { short_url: short } = await link({ max_clicks });
    for (let visit = 0; visit < visits; visit++) await follow(short);
  }
  await signIn(key);
  await eventually(async () =>
    assert.deepEqual(await page.locator("table .status").allTextContents(), ["Active", "Used up"]),
  );
});

journey("the default domain can be chosen on loopback", async ({ key, signIn, link, call, field, slugs }) => {
  await call("POST /v1/domains", { host: "own.example" });
  await link({ slug: "on-default" });
  await link({ slug: "on-own", domain: "own.example" });
  await signIn(key);
  await field("Domain").selectOption({ label: new URL(origin).host });
  await eventually(async () => assert.deepEqual(await slugs(), ["on-default"]));
});

journey(
  "a link that was taken down can be deleted, and not restored",
  async ({ page, key, signIn, link, call, open, press, see }) => {
    const { id, short_url: url } = await link({ slug: "unwanted" });
    await call("POST /v1/admin/takedowns", { url });
    await signIn(key);
    await open(`links/${id}`);
    await press("Actions for unwanted");
    await press("Delete");
    await see("This link is deleted");
    assert.equal((await call(`GET /v1/links/${id}`)).status, "deleted");
    assert.equal(await page.getByRole("button", { name: /Undo|Restore/ }).count(), 0);
  },
);
