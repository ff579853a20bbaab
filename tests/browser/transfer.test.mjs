import assert from "node:assert/strict";
import { assertAccessible, held, journey, origin, site } from "./harness.mjs";

const csv = (lines, encoding) => ({
  name: "links.csv",
  mimeType: "text/csv",
  buffer: Buffer.from(lines.join("\n"), encoding),
});

journey(
  "a file is checked, its columns corrected, imported, and its failed rows saved",
  async ({ page, key, signIn, visit, field, press, see, call, follow, downloaded }) => {
    await signIn(key);
    await visit("Import & export");
    await field("File to import").setInputFiles(
      csv(["URL,Kurzname", `${site}/one,brought-one`, "javascript:void(0),brought-bad", `${site}/two,brought-two`]),
    );
    await see("Import 2 links");
    await see("Line 3");
    assert.equal(await field("Import Kurzname as").inputValue(), "ignore");
    await Promise.all([page.waitForResponse(/mapping=/), field("Import Kurzname as").selectOption("slug")]);
    await assertAccessible(page);
    assert.deepEqual((await call("GET /v1/links")).data, []);

    await press("Import 2 links");
    await see("Import finished");
    assert.equal(await page.getByRole("progressbar", { name: "Rows handled" }).evaluate((bar) => bar.position), 1);
    assert.match(String(await downloaded("Download failed rows")), /brought-bad/);
    assert.equal(await follow(`${origin}/brought-two`), `${site}/two`);
    await visit("See the links");
    await see("brought-one");
    await visit("Import & export");
    await see("Recent imports");
  },
);

journey(
  "a file that cannot be read says why, and an option mends that",
  async ({ page, key, signIn, open, field, press, see, call }) => {
    await signIn(key);
    await open("transfer");
    await field("File to import").setInputFiles(csv(["url,title", `${site},Café`], "latin1"));
    await page.getByText("UTF-8").waitFor();
    await field("Text encoding").selectOption("windows-1252");
    await press("Import 1 link");
    await see("Import finished");
    assert.equal((await call("GET /v1/links")).data[0].title, "Café");
  },
  { refusals: ["422"] },
);

journey("an export takes the list's filters", async ({ key, signIn, link, open, visit, downloaded }) => {
  await link({ slug: "going-out", tags: ["out"] });
  await link({ slug: "staying-in" });
  await signIn(key);
  await open("links?tag=out");
  await visit("Export");
  const file = String(await downloaded("CSV for spreadsheets"));
  assert.deepEqual([file.includes("going-out"), file.includes("staying-in")], [true, false]);
});

journey("an export that comes in parts offers the next", async ({ page, key, signIn, link, open, downloaded }) => {
  await link({ slug: "in-part-two" });
  await link({ slug: "in-part-one" });
  // A real part holds tens of thousands of links.
  await page.route("**/v1/export?*", (route) => route.continue({ url: route.request().url().replace(/limit=\d+/, "limit=1") }));
  await signIn(key);
  await open("transfer");
  for (const format of ["CSV for spreadsheets", "NDJSON for backups"]) {
    assert.match(String(await downloaded(format)), /in-part-one/);
    assert.match(String(await downloaded("Download part 2")), /in-part-two/);
    await page.getByText("more links than one file holds").waitFor({ state: "detached" });
  }
});

journey(
  "a file that is being sent offers no Cancel that would not stop it",
  async ({ page, key, signIn, open, field, press, see }) => {
    await signIn(key);
    await open("transfer");
    await field("File to import").setInputFiles(csv(["url", site]));
    await see("Import 1 link");
    const release = await held(page, "**/v1/imports");
    await press("Import 1 link");
    await see("Sending the file");
    assert.ok(await page.getByRole("button", { name: "Cancel" }).isDisabled());
    release();
    await see("Import finished");
  },
);
