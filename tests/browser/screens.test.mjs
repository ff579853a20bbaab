import assert from "node:assert/strict";
import { fill } from "../../scripts/demo-fill.mjs";
import { ADMIN_TOKEN, assertAccessible, DESKTOP, journey, operator, origin, PHONE } from "./harness.mjs";

await fill(origin, ADMIN_TOKEN);
const idOf = async (slug) => (await operator(`GET /v1/links?slug=${slug}`)).data[0].id;
const [split, ruled] = [await idOf("trail-sale"), await idOf("get-the-app")];

/** Each screen, and something that it shows once it has loaded. */
const SCREENS = {
  "links?tag=email": "Scheduled",
  "links/new": "Create link",
  [`links/${split}`]: "2 variants",
  [`links/${split}/analytics`]: "Variant B",
  [`links/${split}/history`]: "Current",
  [`links/${ruled}/test`]: "No rule matches",
  analytics: "Germany",
  transfer: "Drop a file",
  settings: "Sign out everywhere",
  "settings/keys": "Agency reports",
  "settings/domains": "go.fernway.example",
  "settings/tags": "launch",
  operator: "Fernway Wholesale",
  "operator/takedown": "Look up",
  "operator/health": "Unconfirmed",
};

for (const [viewport, colorScheme] of [
  [DESKTOP, "light"],
  [PHONE, "dark"],
]) {
  journey(
    `every screen of the demo is accessible and fits ${viewport.width} px, in ${colorScheme}`,
    async ({ page, signIn, open, see }) => {
      await signIn(ADMIN_TOKEN);
      for (const [path, text] of Object.entries(SCREENS)) {
        await open(path);
        await see(text);
        await assertAccessible(page);
        assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= viewport.width, path);
      }
    },
    { viewport, colorScheme },
  );
}
