import assert from "node:assert/strict";
import { assertAccessible, journey, site } from "./harness.mjs";

journey(
  "a link is made with every feature",
  async ({ page, key, signIn, visit, field, press, unfold, see, call, clipboard }) => {
    await signIn(key);
    await visit("New link");
    const fill = async (values) => {
      for (const [label, value] of Object.entries(values)) await field(label).fill(value);
    };
    await fill({ "Destination URL": `${site}/a`, Slug: "Everything", Title: "All of it", Tags: "one" });
    for (const title of [
      "Targeting rules",
      "A/B split",
      "Schedule and limit",
      "Password",
      "Social preview",
      "Advanced",
    ])
      await unfold(title);
    await press("Add a rule");
    await field("Add a condition").selectOption("country");
    await field("Country is").selectOption({ label: "Germany" });
    await press("Start a split");
    await fill({
      "Send them to": `${site}/de`,
      "Variant B": `${site}/b`,
      Expires: "2099-07-01T09:30",
      "Click limit": "5",
      "Fallback URL": `${site}/late`,
      "Link password": "open sesame",
      "Preview title": "Look",
      Aliases: "all-of-it",
    });
    await field("Redirect type").selectOption("307");
    await field("Forward the path").check();
    await assertAccessible(page);
    await press("Create link");
    await see("is on your clipboard");

    const [made] = (await call("GET /v1/links")).data;
    assert.partialDeepStrictEqual(made, {
      short_url: await clipboard(),
      slug: "Everything",
      title: "All of it",
      tags: ["one"],
      aliases: ["all-of-it"],
      rules: [{ when: { country: ["DE"] }, url: `${site}/de` }],
      variants: [
        { url: `${site}/a`, weight: 50 },
        { url: `${site}/b`, weight: 50 },
      ],
      max_clicks: 5,
      fallback_url: `${site}/late`,
      has_password: true,
      card: { title: "Look" },
      redirect_status: 307,
      forward_path: true,
    });
    assert.equal(Date.parse(made.expires_at), Date.parse("2099-07-01T13:30:00Z"));

    await see("QR code");
    await unfold("Password");
    await field("Ask for a password").uncheck();
    await press("Save changes");
    await see("Saved.");
    assert.partialDeepStrictEqual(await call(`GET /v1/links/${made.id}`), {
      has_password: false,
      expires_at: made.expires_at,
      rules: made.rules,
    });
  },
);

journey("a link needs no more than its destination", async ({ page, key, signIn, visit, field, see, call }) => {
  await signIn(key);
  await visit("New link");
  await field("Destination URL").fill("example.com/plain");
  await page.keyboard.press("Enter");
  await see("QR code");
  assert.equal((await call("GET /v1/links")).data[0].url, "https://example.com/plain");
});

journey(
  "the UTM builder leaves the rest of the destination as it is",
  async ({ key, signIn, link, open, field, press, unfold, see, call }) => {
    const { id } = await link({ url: "https://example.com/o/a%2Fb.png?q=a+b&flag&utm_medium=old#/join?m=a%2Bb" });
    await signIn(key);
    await open(`links/${id}`);
    await unfold("UTM parameters");
    await field("Source").pressSequentially("news & more");
    await field("Medium").fill("");
    await press("Save changes");
    await see("Saved.");
    assert.equal(
      (await call(`GET /v1/links/${id}`)).url,
      "https://example.com/o/a%2Fb.png?q=a+b&flag&utm_source=news%20%26%20more#/join?m=a%2Bb",
    );
  },
);

journey(
  "an error opens its fold and takes the focus to its field",
  async ({ page, key, signIn, link, open, field, press, unfold }) => {
    await link({ slug: "taken" });
    const { id } = await link({ rules: [{ when: { os: ["ios"] }, url: site }] });
    await signIn(key);
    await open(`links/${id}`);
    await unfold("Targeting rules");
    await field("Send them to").fill("data:text/html,x");
    await unfold("Targeting rules");
    await press("Save changes");
    await field("Send them to").and(page.locator("[aria-invalid=true]:focus")).waitFor();

    await field("Send them to").fill("");
    await unfold("Targeting rules");
    await press("Save changes");
    await field("Send them to").and(page.locator(":invalid:focus")).waitFor();

    await press("Discard");
    await field("Slug").fill("taken");
    await press("Save changes");
    await field("Slug").and(page.locator("[aria-invalid=true]:focus")).waitFor();
  },
  { refusals: ["422", "409"] },
);

journey(
  "a colleague's edit is shown, and survives saving on top of it",
  async ({ key, signIn, link, open, field, press, see, call }) => {
    const { id } = await link({ title: "First" });
    await signIn(key);
    await open(`links/${id}`);
    await field("Title").fill("Mine");
    await call(`PATCH /v1/links/${id}`, { url: `${site}/theirs`, title: "Theirs" });
    await press("Save changes");
    await see("This link was changed while you were editing");
    await see("Saving yours replaces their: Title");
    assert.equal((await call(`GET /v1/links/${id}`)).title, "Theirs");

    await press("Save mine on top");
    await see("Saved.");
    assert.partialDeepStrictEqual(await call(`GET /v1/links/${id}`), { url: `${site}/theirs`, title: "Mine" });
  },
  { refusals: ["412"] },
);

journey(
  "unsaved changes outlast a look at the tester",
  async ({ page, key, signIn, link, open, field, visit, see }) => {
    const { id } = await link({
      url: `${site}/all`,
      rules: [
        { when: { os: ["ios"] }, url: `${site}/ios` },
        { when: { country: ["FR"] }, url: `${site}/fr` },
      ],
    });
    await signIn(key);
    await open(`links/${id}`);
    await field("Title").fill("Not saved");
    await visit("Test");
    await see("No rule matches");
    await field("Country").selectOption({ label: "France" });
    await see("Rule 2 decides");
    assert.equal(await page.locator(".outcome").textContent(), `${site}/fr`);
    await see("System does not match");
    await visit("Details");
    assert.equal(await field("Title").inputValue(), "Not saved");
  },
);

journey(
  "history names who changed what, and reverts",
  async ({ key, signIn, link, open, press, see, call, follow }) => {
    const { id, short_url: short } = await link({ url: `${site}/old` });
    await call(`PATCH /v1/links/${id}`, { url: `${site}/new` });
    await signIn(key);
    await open(`links/${id}/history`);
    await see(`${site}/new`);
    await press("Revert to version 1");
    await see("Reverted by Tester");
    assert.equal(await follow(short), `${site}/old`);
  },
);

journey(
  "the QR code is shown, and downloads in the chosen colour",
  async ({ page, key, signIn, link, open, field, downloaded }) => {
    const { id } = await link({});
    await signIn(key);
    await open(`links/${id}`);
    await page.waitForFunction(() => document.querySelector(".qr img")?.naturalWidth > 0);
    await Promise.all([page.waitForResponse(/003366/), field("Foreground").fill("#003366")]);
    assert.match(String(await downloaded("SVG")), /<svg.*#003366/s);
    assert.equal((await downloaded("PNG")).toString("latin1", 1, 4), "PNG");
  },
);

journey(
  "UTM parameters reach the variants and rules",
  async ({ key, signIn, link, open, field, press, unfold, see, call }) => {
    const { id } = await link({
      url: `${site}/?utm_medium=unused`,
      variants: ["a", "b?utm_term=own"].map((path) => ({ url: `${site}/${path}`, weight: 1 })),
      rules: [{ when: { os: ["ios"] }, url: `${site}/ios` }],
    });
    await signIn(key);
    await open(`links/${id}`);
    await see("Term varies");
    await unfold("UTM parameters");
    assert.equal(await field("Medium").inputValue(), "");
    await field("Source").pressSequentially("news");
    await press("Save changes");
    await see("Saved.");
    const { variants, rules } = await call(`GET /v1/links/${id}`);
    assert.deepEqual(
      [...variants, ...rules].map(({ url }) => url.replace(site, "")),
      ["/a?utm_source=news", "/b?utm_term=own&utm_source=news", "/ios?utm_source=news"],
    );
  },
);

journey(
  "a saved variant keeps its place unless it is the last",
  async ({ key, signIn, link, open, press, unfold, see, call }) => {
    const variants = ["a", "b", "c", "d"].map((path) => ({ url: `${site}/${path}`, weight: 1 }));
    const { id } = await link({ variants });
    await signIn(key);
    await open(`links/${id}`);
    await unfold("A/B split");
    await press("Remove Variant D");
    await see("Save before you add a variant");
    await press("Pause Variant A");
    await see("Variant A stays, with weight 0");
    await press("Save changes");
    await see("Saved.");
    assert.deepEqual((await call(`GET /v1/links/${id}`)).variants, [
      { ...variants[0], weight: 0 },
      ...variants.slice(1, 3),
    ]);
  },
);

journey("holding Backspace stops at the saved aliases", async ({ page, key, signIn, link, open, field, unfold }) => {
  const { id } = await link({ aliases: ["kept-one", "kept-two"] });
  const aliases = () => page.locator(".chips .chip").allTextContents();
  await signIn(key);
  await open(`links/${id}`);
  await unfold("Advanced");
  await field("Aliases").fill("ab");
  for (let repeat = 0; repeat < 5; repeat++) await page.keyboard.down("Backspace");
  await page.keyboard.up("Backspace");
  assert.deepEqual(await aliases(), ["kept-one", "kept-two"]);
  await page.keyboard.press("Backspace");
  assert.deepEqual(await aliases(), ["kept-one"]);
});
