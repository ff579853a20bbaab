// Made-up visitors and their taste in links. Both are seeded, so every Worker meets the same ones.

import { createHash } from "node:crypto";

/**
 * Numbers from 0 up to 1 that depend only on the seed.
 * @param {string} seed
 * @param {number} count
 */
function draws(seed, count) {
  const bytes = createHash("shake128", { outputLength: 4 * count }).update(seed).digest();
  return Array.from({ length: count }, (_, index) => bytes.readUInt32LE(4 * index) / 2 ** 32);
}

/** Longer than any run of turns. */
const SERIES_LENGTH = 1_000_000;

/**
 * A series of numbers below `size`, in which the nth most common comes 1/n as often as the first.
 * @param {number} size
 * @returns {(index: number) => number}
 */
export function zipf(size) {
  let total = 0;
  const bounds = Array.from({ length: size }, (_, rank) => (total += 1 / (rank + 1)));
  const series = draws(`zipf ${size}`, SERIES_LENGTH).map((draw) => {
    let [low, high] = [0, size - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (bounds[middle] < draw * total) low = middle + 1;
      else high = middle;
    }
    return low;
  });
  return (index) => series[index % SERIES_LENGTH];
}

const WEBKIT = "AppleWebKit/537.36 (KHTML, like Gecko)";
const APPLE = "AppleWebKit/605.1.15 (KHTML, like Gecko)";

/** @type {((version: number) => string)[]} */
const AGENTS = [
  (v) => `Mozilla/5.0 (Linux; Android 10; K) ${WEBKIT} Chrome/${120 + v}.0.0.0 Mobile Safari/537.36`,
  (v) => `Mozilla/5.0 (iPhone; CPU iPhone OS 18_${v % 7} like Mac OS X) ${APPLE} Version/18.${v % 7} Mobile/15E148 Safari/604.1`,
  (v) => `Mozilla/5.0 (Windows NT 10.0; Win64; x64) ${WEBKIT} Chrome/${120 + v}.0.0.0 Safari/537.36`,
  (v) => `Mozilla/5.0 (Windows NT 10.0; Win64; x64) ${WEBKIT} Chrome/${120 + v}.0.0.0 Safari/537.36 Edg/${120 + v}.0.0.0`,
  (v) => `Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) ${APPLE} Version/18.${v % 7} Safari/605.1.15`,
  (v) => `Mozilla/5.0 (X11; Linux x86_64; rv:${120 + v}.0) Gecko/20100101 Firefox/${120 + v}.0`,
  (v) => `Mozilla/5.0 (Linux; Android 14; SM-S9${10 + v}B) ${WEBKIT} SamsungBrowser/27.0 Chrome/125.0.0.0 Mobile Safari/537.36`,
  (v) => `Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) ${APPLE} Mobile/15E148 Instagram ${350 + v}.0.0.28.85 (iPhone15,2; iOS 18_5; en_US)`,
];
const BOTS = ["facebookexternalhit/1.1", "Twitterbot/1.0", "WhatsApp/2.23.20.0", "Slackbot-LinkExpanding 1.0"];
const BOT_SHARE = 0.05;
const REFERRERS = ["", "", "", "https://t.co/", "https://www.google.com/", "https://l.facebook.com/", "https://www.linkedin.com/feed/"];
const PLACES = [
  ["US", "New York", "NA", "en-US"],
  ["US", "Los Angeles", "NA", "en-US"],
  ["US", "Chicago", "NA", "es-US"],
  ["GB", "London", "EU", "en-GB"],
  ["DE", "Berlin", "EU", "de-DE"],
  ["DE", "München", "EU", "de-DE"],
  ["FR", "Paris", "EU", "fr-FR"],
  ["BR", "São Paulo", "SA", "pt-BR"],
  ["IN", "Mumbai", "AS", "en-IN"],
  ["JP", "Tokyo", "AS", "ja-JP"],
  ["NG", "Lagos", "AF", "en-NG"],
  ["AU", "Sydney", "OC", "en-AU"],
];

/** A prime, so that visitors and links do not fall into step. */
const VISITOR_COUNT = 4999;

/** Requests as the edge hands them on. Locally, the header `MF-CF-Blob` becomes `request.cf`. */
export const VISITORS = Array.from({ length: VISITOR_COUNT }, (_, index) => {
  const [kind, agent, version, referrer, place] = draws(`visitor ${index}`, 5);
  /** @type {<T>(list: T[], draw: number) => T} */
  const pick = (list, draw) => list[Math.floor(draw * list.length)];
  const [country, city, continent, language] = pick(PLACES, place);
  const from = index % 10 === 0 ? `https://blog-${index % 300}.example/posts/${index}` : pick(REFERRERS, referrer);
  /** @type {Record<string, string>} */
  const headers = {
    "User-Agent": kind < BOT_SHARE ? pick(BOTS, agent) : pick(AGENTS, agent)(Math.floor(version * 24)),
    Accept: "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "Accept-Encoding": "gzip, br",
    "Accept-Language": `${language},en;q=0.8`,
    ...(from && { Referer: from }),
    "CF-Connecting-IP": index % 3 ? `198.18.${index >> 8}.${index & 255}` : `2001:db8:${index.toString(16)}::1`,
    "MF-CF-Blob": JSON.stringify({ country, city, continent }),
  };
  return { headers };
});
