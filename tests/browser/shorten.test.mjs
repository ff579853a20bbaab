// Making a link while the server is slow, or its answer is lost.

import assert from "node:assert/strict";
import { held, journey, site } from "./harness.mjs";

const listed = async (call, field) => (await call("GET /v1/links")).data.map((link) => link[field]);

journey(
  "a link goes on the usual domain, though the domains have yet to come",
  async ({ page, key, signIn, call, field, press, see, visit }) => {
    const host = "usual.example";
    await call("POST /v1/domains", { host });
    await signIn(key);
    await field("Short domain").selectOption(host);
    await field("URL to shorten").fill(site);
    await press("Shorten");
    await see("is on your clipboard");

    let release = await held(page, "**/v1/domains?*");
    await page.reload();
    await field("URL to shorten").fill(site);
    await page.keyboard.press("Enter");
    await page.locator("form[aria-busy=true]").waitFor();
    release();
    await see("is on your clipboard");
    assert.deepEqual(await listed(call, "domain"), [host, host]);

    release = await held(page, "**/v1/domains?*");
    await page.reload();
    await visit("New link");
    await page.getByRole("heading", { name: "New link" }).waitFor();
    assert.equal(await field("Destination URL").count(), 0);
    release();
    assert.equal(await field("Domain").inputValue(), host);
  },
);

journey("a URL pasted while the last is on its way stays in the box", async ({ page, key, signIn, field, see }) => {
  await signIn(key);
  const release = await held(page, "**/v1/links");
  await field("URL to shorten").fill(`${site}/first`);
  await page.keyboard.press("Enter");
  await page.keyboard.insertText(`${site}/second`);
  release();
  await see("is on your clipboard");
  assert.equal(await field("URL to shorten").inputValue(), `${site}/second`);
});

journey(
  "trying again after a lost answer makes no second link",
  async ({ page, key, signIn, call, field, press, see, visit }) => {
    const twice = async (label, button) => {
      await page.route("**/v1/links", (route) => route.fetch().then(() => route.abort()), { times: 1 });
      await field(label).fill(site);
      await press(button);
      await see("The server cannot be reached");
      await press(button);
    };
    await signIn(key);
    await twice("URL to shorten", "Shorten");
    await see("is on your clipboard");
    assert.equal((await listed(call, "id")).length, 1);
    await visit("New link");
    await twice("Destination URL", "Create link");
    await see("QR code");
    assert.equal((await listed(call, "id")).length, 2);
  },
  { refusals: ["ERR_FAILED"] },
);
