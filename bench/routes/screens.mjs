// Opens the dashboard's screens in Chromium.

import assert from "node:assert/strict";
import { chromium } from "playwright-core";
import { findChromium } from "../../scripts/browser.mjs";
import { Failure } from "../../scripts/processes.mjs";

/** @typedef {import("./world.mjs").World} World */

/** The name of a Worker that serves the assets too. */
export const DASHBOARD = "dashboard";

/** @type {Record<string, (world: World) => string>} */
export const SCREENS = {
  Links: () => "links",
  "Links of a tag": () => "links?tag=campaign-7",
  "A search that finds nothing": () => "links?q=nowhere",
  "A link's editor": ({ ids }) => `links/${ids[0]}`,
  "A link's analytics": ({ ids }) => `links/${ids[0]}/analytics`,
  Analytics: () => "analytics",
  Tags: () => "settings/tags",
  Tenants: () => "operator",
};

export async function openBrowser() {
  const executablePath = findChromium();
  if (!executablePath) throw new Failure("Timing the dashboard needs Chromium. Install it, or set CHROMIUM to its path.");
  const browser = await chromium.launch({ executablePath });
  return {
    close: () => browser.close(),

    /**
     * From typing the address in a signed-in browser to the last change of the page.
     * @param {World} world
     * @param {string} path
     * @returns {Promise<number>}
     */
    async millisToDraw({ stage, operator }, path) {
      const origin = stage.origins[DASHBOARD];
      const page = await browser.newPage({ reducedMotion: "reduce" });
      const navigation = page.getByRole("navigation", { name: "Main" });
      await page.goto(origin);
      await page.getByLabel("API key or operator token").fill(operator);
      await page.keyboard.press("Enter");
      await navigation.waitFor();
      await page.goto("about:blank");
      await stage.drain();

      page.on("response", (response) => assert(response.status() < 400, `${response.url()}: ${response.status()}`));
      await page.addInitScript(
        "new MutationObserver(() => (window.drawnAt = performance.now())).observe(document, { subtree: true, childList: true })",
      );
      await page.goto(`${origin}/app/#/${path}`, { waitUntil: "networkidle" });
      await navigation.waitFor();
      const millis = await page.evaluate("window.drawnAt");
      await page.close();
      return Number(millis);
    },
  };
}
