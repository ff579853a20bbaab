import assert from "node:assert/strict";
import { eventually, journey, site } from "./harness.mjs";

const HOUR_MILLIS = 3_600_000;
const hoursAgo = (hours) => new Date(Date.now() - hours * HOUR_MILLIS).toISOString();
const figures = (page) => page.locator(".figure strong").allTextContents();

journey(
  "totals stand against the period before, and a bar adds a filter",
  async ({ page, key, signIn, link, call, visit, press, see, field, downloaded }) => {
    const [tagged, other] = [await link({ tags: ["spring"] }), await link({})];
    const click = ({ id }, hours, more) => ({ link_id: id, time: hoursAgo(hours), ...more });
    const clicks = [
      click(tagged, 1, { country: "DE", referrer: "<b>news</b>" }),
      click(tagged, 2, { country: "DE" }),
      click(other, 3, { country: "FR" }),
      click(other, 4, { bot: true }),
      click(other, 25),
      click(other, 30),
    ];
    await call("POST /v1/admin/clicks", { clicks });
    await signIn(key);
    await visit("Analytics");
    await press("24 hours");
    await eventually(async () => assert.deepEqual(await figures(page), ["3", "3", "1"]));
    await see("+50%");
    await see("<b>news</b>");

    await page.getByRole("link", { name: "Germany" }).click();
    await eventually(async () => assert.deepEqual(await figures(page), ["2", "2", "0"]));
    await page.getByRole("link", { name: /^Direct/ }).click();
    await page.reload();
    await eventually(async () => assert.deepEqual(await figures(page), ["1", "1", "0"]));
    assert.equal(
      String(await downloaded("Export"))
        .trim()
        .split("\n").length,
      2,
    );

    await page.getByRole("link", { name: "Remove the filter Country" }).click();
    await page.getByRole("link", { name: "Remove the filter Referrer" }).click();
    await field("Tag").selectOption("spring");
    await eventually(async () => assert.deepEqual(await figures(page), ["2", "2", "0"]));
  },
);

journey(
  "the chart is in the viewer's zone, and is read by keyboard",
  async ({ page, key, signIn, link, call, open, see }) => {
    const { id } = await link({});
    await call("POST /v1/admin/clicks", { clicks: [{ link_id: id, time: "2025-03-05T03:30:00Z" }] });
    await signIn(key);
    await open("analytics?range=custom&from=2025-03-04&to=2025-03-10");
    const chart = page.getByRole("slider");
    await chart.press("Home");
    await see("Tue, Mar 4, 2025");
    assert.equal(await chart.getAttribute("aria-valuetext"), "Tue, Mar 4, 2025: 1 click");
    await chart.press("End");
    await eventually(async () =>
      assert.equal(await chart.getAttribute("aria-valuetext"), "Mon, Mar 10, 2025: 0 clicks"),
    );
  },
);

journey("a split's variants stand side by side", async ({ page, key, signIn, link, call, open, see }) => {
  const { id } = await link({
    variants: [
      { url: `${site}/a`, weight: 1 },
      { url: `${site}/b`, weight: 1 },
    ],
  });
  await call("POST /v1/admin/clicks", {
    clicks: [0, 0, 0, 1].map((variant, index) => ({ link_id: id, time: hoursAgo(index + 1), variant })),
  });
  await signIn(key);
  await open(`links/${id}/analytics`);
  await see("75% of clicks, set to 50%");
  await see("25% of clicks, set to 50%");

  await call(`PATCH /v1/links/${id}`, { variants: [{ url: `${site}/b`, weight: 1 }] });
  await page.reload();
  await see("100% of clicks, set to 100%");
  assert.match(await page.locator(".variants a").innerText(), /^Variant B\s.*\s+1\s/);
});
