// Made-up click history: busier by day and on weekdays, growing, and with a burst after each launch.

import { DAY_MILLIS } from "./demo-links.mjs";

const HISTORY_DAYS = 70;

/** Each is a list of values with their weights. @type {Record<string, [string, number][]>} */
const MIX = {
  place: [
    ["US Seattle", 13],
    ["US Denver", 11],
    ["US Portland", 8],
    ["US New York", 7],
    ["DE Berlin", 8],
    ["DE Munich", 6],
    ["GB London", 8],
    ["GB Edinburgh", 3],
    ["CA Vancouver", 8],
    ["FR Lyon", 5],
    ["NL Utrecht", 4],
    ["SE Stockholm", 3],
    ["JP Sapporo", 3],
    ["AU Hobart", 2],
    ["BR Curitiba", 1],
  ],
  agent: [
    ["mobile ios safari", 28],
    ["mobile android chrome", 18],
    ["mobile ios instagram", 9],
    ["desktop windows chrome", 15],
    ["desktop macos chrome", 9],
    ["desktop macos safari", 7],
    ["desktop windows edge", 4],
    ["desktop linux firefox", 3],
    ["tablet ios safari", 4],
    ["mobile android samsung", 3],
  ],
  referrer: [
    ["", 30],
    ["instagram.com", 19],
    ["google.com", 15],
    ["youtube.com", 10],
    ["reddit.com", 8],
    ["linkedin.com", 6],
    ["facebook.com", 5],
    ["bsky.app", 3],
    ["journal.fernway.example", 2],
  ],
  source: [
    ["", 55],
    ["newsletter", 24],
    ["instagram", 12],
    ["podcast", 6],
    ["partner", 3],
  ],
};

/** @param {[string, number][]} choices */
function pick(choices) {
  let left = Math.random() * choices.reduce((sum, [, weight]) => sum + weight, 0);
  return choices.find(([, weight]) => (left -= weight) < 0)?.[0] ?? "";
}

/**
 * Clicks as POST /v1/admin/clicks takes them.
 * @param {string} id
 * @param {import("./demo-links.mjs").DemoLink} demo
 */
export function clicksOf(id, { link, age, daily }) {
  const midnight = new Date().setHours(0, 0, 0, 0);
  const days = Array.from({ length: Math.min(age, HISTORY_DAYS) }, (_, daysAgo) => daysAgo);
  const times = days.flatMap((daysAgo) => {
    const start = midnight - daysAgo * DAY_MILLIS;
    const weekend = new Date(start).getDay() % 6 === 0 ? 0.75 : 1;
    const burst = 0.7 + 1.1 * Math.exp((daysAgo - age) / 3);
    const length = Math.round(daily * weekend * burst * (1 - daysAgo / 200) * (0.85 + 0.3 * Math.random()));
    return Array.from({ length }, () => start + (DAY_MILLIS * (Math.random() + Math.random())) / 2);
  });
  return times
    .filter((time) => time < Date.now())
    .map((time) => {
      const [, country, city] = /(..) (.*)/.exec(pick(MIX.place)) ?? [];
      const [device, os, browser] = pick(MIX.agent).split(" ");
      const qr = Math.random() < (link.slug.endsWith("poster") ? 0.9 : 0.02);
      return {
        time: new Date(time).toISOString(),
        link_id: id,
        country,
        city,
        device,
        os,
        browser,
        qr,
        bot: Math.random() < 0.06,
        referrer: qr ? "" : pick(MIX.referrer),
        utm_source: pick(MIX.source),
        variant: link.variants ? Number(pick(link.variants.map(({ weight }, index) => [String(index), weight]))) : null,
        visitor: 1 + Math.floor(Math.random() * 1500),
      };
    });
}
