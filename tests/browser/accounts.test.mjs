import assert from "node:assert/strict";
import { ADMIN_TOKEN, assertAccessible, eventually, journey, operator, origin, site } from "./harness.mjs";

const sections = (page) => page.getByRole("navigation", { name: "Main" }).getByRole("link").allTextContents();

journey(
  "a wrong key is refused, and a right one is kept nowhere in the page",
  async ({ page, key, field, press, see, signIn }) => {
    await page.goto(origin);
    await field("API key or operator token").fill("wröng ✓");
    await press("Sign in");
    await see("neither a key nor ADMIN_TOKEN");
    await signIn(key);
    await page.reload();
    await see("No links yet");
    const held = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));
    assert.ok(!held.includes(key));
    assert.equal(await page.evaluate(() => document.cookie), "");
  },
  { refusals: ["401"] },
);

journey(
  "a new key signs in, and revoking it ends that at once",
  async ({ page, key, signIn, open, field, press, see, clipboard, another }) => {
    await signIn(key);
    await open("settings/keys");
    await press("New key");
    await field("Name").fill("Intern");
    await assertAccessible(page);
    await press("Create key");
    // It shows for only a moment, so the page itself watches for it.
    await page.evaluate(() => {
      const look = () => (window.saidCopied ||= document.body.innerText.includes("Copied"));
      new MutationObserver(look).observe(document.body, { subtree: true, childList: true, characterData: true });
    });
    await press("Copy key");
    await eventually(async () => assert.ok(await page.evaluate(() => window.saidCopied)));
    const intern = await another();
    await intern.signIn(await clipboard());
    await intern.see("No links yet");

    await press("Done");
    await press("Revoke Intern");
    await press("Revoke key");
    await see("Revoked Intern");
    await intern.field("URL to shorten").fill(site);
    await intern.press("Shorten");
    await intern.see("Your sign-in has ended");
  },
  { refusals: ["401"] },
);

journey(
  "signing out ends this sign-in, and signing out everywhere the others",
  async ({ page, key, signIn, open, press, see, another }) => {
    const elsewhere = await another();
    await elsewhere.signIn(key);
    await signIn(key);
    await page.getByRole("button", { name: "Account" }).click();
    await press("Sign out");
    await see("Sign in to LinkForge");
    assert.deepEqual(await page.context().cookies(), []);
    await elsewhere.page.reload();
    await elsewhere.see("No links yet");

    await signIn(key);
    await open("settings");
    await press("Sign out everywhere");
    await see("Sign in to LinkForge");
    await elsewhere.page.reload();
    await elsewhere.see("Your sign-in has ended");
  },
  { refusals: ["401"] },
);

journey(
  "a key that only reads is offered no change",
  async ({ page, key, signIn, link, see, field, open }) => {
    const { id } = await link({ slug: "read-only" });
    await signIn(key);
    await see("read-only");
    assert.deepEqual(await sections(page), ["Links", "Import & export", "Settings"]);
    assert.equal(
      await page.getByRole("checkbox").or(field("URL to shorten")).or(page.getByText("New link")).count(),
      0,
    );
    await open(`links/${id}`);
    assert.ok(await field("Destination URL").isDisabled());
    await open("operator");
    await see("There is nothing here");
  },
  { scopes: ["links:read"] },
);

journey(
  "a key that only creates can shorten",
  async ({ page, key, signIn, field, press, see }) => {
    await signIn(key);
    await field("URL to shorten").fill(site);
    await press("Shorten");
    await see("is on your clipboard");
    assert.deepEqual(await sections(page), ["Links", "Settings"]);
  },
  { scopes: ["links:create"] },
);

journey(
  "a key that only sees figures starts at them",
  async ({ page, key, signIn, see }) => {
    await signIn(key);
    await see("Waiting for the first click");
    assert.deepEqual(await sections(page), ["Analytics", "Settings"]);
  },
  { scopes: ["stats:read"] },
);

journey(
  "a tag is renamed and removed on all of its links",
  async ({ key, signIn, link, open, field, press, see, call }) => {
    const { id } = await link({ tags: ["q1/sale"] });
    await signIn(key);
    await open("settings/tags");
    await press("Rename q1/sale");
    await field("New name").fill("sale");
    await press("Rename");
    await press("Remove sale");
    assert.deepEqual((await call(`GET /v1/links/${id}`)).tags, ["sale"]);
    await press("Remove tag");
    await see("No tags yet");
  },
);

journey(
  "the operator makes a tenant, opens it and gives it a domain",
  async ({ page, signIn, visit, field, press, see }) => {
    await signIn(ADMIN_TOKEN);
    await visit("Operator");
    await press("New tenant");
    await field("Name").fill("Acme");
    await field("Link quota").fill("1");
    await press("Create tenant");
    await visit("Open Acme");
    await see("0 of 1 link");
    await visit("Settings");
    await visit("Domains");
    await press("Add domain");
    await field("Host").fill("go.acme.example");
    await page.keyboard.press("Enter");
    await press("Edit go.acme.example");
    await field("Home page").fill("https://acme.example/home");
    await press("Save");
    await see("acme.example/home");

    await page.getByRole("navigation", { name: "Main" }).getByText("Links").click();
    await field("Short domain").selectOption("go.acme.example");
    await field("URL to shorten").fill(site);
    await press("Shorten");
    await see("1 of 1 link");
    await page.locator("table").getByText("go.acme.example/").waitFor();
    await field("URL to shorten").fill(site);
    await press("Shorten");
    await page.getByRole("alert").getByText("quota").waitFor();
  },
  { refusals: ["403"] },
);

journey(
  "the operator takes another tenant's link down, lifts that, and runs the projection",
  async ({ signIn, link, open, visit, field, press, see }) => {
    const { short_url: short } = await link({});
    const status = async () => (await fetch(short, { redirect: "manual" })).status;
    await signIn(ADMIN_TOKEN);
    await open("operator/takedown");
    await field("Reported short URL").fill(short);
    await press("Look up");
    await field("Reason").fill("Phishing");
    await press("Take down");
    await see("Taken down");
    assert.equal(await status(), 410);
    await press("Lift the takedown");
    await eventually(async () => assert.equal(await status(), 302));

    await visit("Health");
    await press("Run now");
    await see(/^Compared \d+ record/);
  },
);

journey(
  "a tab does not write to a tenant that another tab has since signed in to",
  async ({ page, key, signIn, field, press, see }) => {
    const other = await operator("POST /v1/keys", { name: "Other", scopes: ["admin"] });
    await signIn(key);
    await see("No links yet");
    await field("URL to shorten").fill(site);
    await page.context().request.post(`${origin}/v1/session`, { headers: { Authorization: `Bearer ${other.key}` } });
    await press("Shorten");
    await see("Only the operator can act as another tenant");
    assert.deepEqual((await operator("GET /v1/links")).data, []);
  },
  { refusals: ["403"] },
);

journey(
  "a takedown hits the link that was looked up, though another has its slug",
  async ({ signIn, link, call, open, field, press, see }) => {
    const reported = await link({ slug: "reused", aliases: ["reported"] });
    await call(`DELETE /v1/links/${reported.id}`);
    const innocent = await link({ slug: "reused" });
    await signIn(ADMIN_TOKEN);
    await open("operator/takedown");
    await field("Reported short URL").fill(`${origin}/reported`);
    await press("Look up");
    await press("Take down");
    await see("Lift the takedown");
    const isDown = async ({ id }) => (await call(`GET /v1/links/${id}`)).takedown !== null;
    assert.deepEqual([await isDown(reported), await isDown(innocent)], [true, false]);
  },
);

journey("a suspension says that it has yet to reach every link", async ({ page, signIn, tenant, call, see, visit }) => {
  // More than one request carries a suspension to.
  for (let batch = 0; batch < 2; batch++) await call("POST /v1/links/bulk", { create: Array(450).fill({ url: site }) });
  await operator(`PATCH /v1/tenants/${tenant.id}`, { status: "suspended" });
  await signIn(ADMIN_TOKEN);
  await visit("Operator");
  await see("Yet to reach all of its links");
  await visit(`Open ${tenant.name}`);
  await page.getByRole("alert").getByText("Some still redirect").waitFor();
});
