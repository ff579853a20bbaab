// A made-up history of clicks, and the batches that an isolate would send of it.

import { zipf } from "./visitors.mjs";

/**
 * @typedef {object} Click
 * @property {number} time
 * @property {number} visitor
 * @property {boolean} bot
 * @property {string} link
 * @property {string} country
 * @property {string} city
 * @property {string} device
 * @property {string} os
 * @property {string} browser
 * @property {string} referrer
 * @property {string} utm_source
 * @property {boolean} qr
 * @property {number | null} variant
 */

export const FROM = Date.UTC(2026, 0, 1);
export const TO = Date.UTC(2026, 3, 1);

/** In the order of their numbers in src/model/agent. */
const DEVICES = ["other", "desktop", "mobile", "tablet"];
const SYSTEMS = ["other", "ios", "android", "windows", "macos", "linux"];
const BROWSERS = ["other", "chrome", "safari", "firefox", "edge", "opera", "samsung"];
const COUNTRIES = "US DE GB IN BR FR JP CA AU MX ES IT NL SE PL NG KR ID TR AR".split(" ");

const [place, referrer, source] = [3000, 2000, 30].map(zipf);

/**
 * The clicks of a history, evenly spread from FROM to TO. A visitor clicks about twice.
 * @param {number} count
 * @param {string[]} links Their ids, the most clicked first.
 * @returns {(index: number) => Click}
 */
export function history(count, links) {
  const link = zipf(links.length);
  return (index) => {
    const mixed = Math.imul(index ^ (index >>> 13), 0x9e3779b1) >>> 8;
    return {
      time: FROM + Math.floor((index / count) * (TO - FROM)),
      visitor: (index >> 12) * 4096 + (mixed % 2560),
      bot: mixed % 19 === 0,
      link: links[link(index)],
      country: COUNTRIES[place(index) % COUNTRIES.length],
      city: `Town ${place(index)}`,
      device: DEVICES[1 + (mixed % 3)],
      os: SYSTEMS[1 + (mixed % 5)],
      browser: BROWSERS[1 + ((mixed % 37) % 6)],
      referrer: mixed % 7 < 3 ? "" : `site-${referrer(index)}.example`,
      utm_source: mixed % 11 < 7 ? "" : `campaign-${source(index)}`,
      qr: mixed % 13 === 0,
      variant: mixed % 17 < 2 ? mixed % 17 : null,
    };
  };
}

/** @type {((click: Click) => string)[]} Each column's value, a character for a byte. */
const COLUMNS = [
  ({ link }) => Buffer.from(link.slice("lnk_".length), "hex").toString("latin1"),
  ({ country, city }) => country + city,
  (click) => click.referrer,
  (click) => click.utm_source,
  ({ bot, device, os, browser, qr, variant }) =>
    String.fromCharCode(+bot, DEVICES.indexOf(device), SYSTEMS.indexOf(os), BROWSERS.indexOf(browser), +qr, (variant ?? -1) + 1),
];

/**
 * The message that hands the clicks to a store. src/clicks/block.rs describes the format.
 * @param {Click[]} clicks In order of time.
 */
export function batchOf(clicks) {
  /** @type {(bytes: number, numbers: number[]) => Buffer} */
  const packed = (bytes, numbers) => {
    const buffer = Buffer.alloc(bytes * numbers.length);
    numbers.forEach((number, index) => buffer.writeUIntLE(number, index * bytes, bytes));
    return buffer;
  };
  const columns = COLUMNS.flatMap((valueOf) => {
    /** @type {Map<string, number>} */
    const dictionary = new Map();
    const codes = clicks.map(valueOf).map((value) => dictionary.get(value) ?? dictionary.set(value, dictionary.size).size - 1);
    const values = [...dictionary.keys()];
    const lengths = values.map((value) => value.length);
    return [packed(2, [values.length]), packed(1, lengths), Buffer.from(values.join(""), "latin1"), packed(2, codes)];
  });
  const first = clicks[0].time;
  const ticket = { at: new Date(), nonce: Math.ceil(Math.random() * 2 ** 52) };
  return Buffer.concat([
    Buffer.from(`${JSON.stringify({ ingest: ticket })}\n\x01`),
    packed(2, [clicks.length]),
    packed(6, [first]),
    packed(2, [0]),
    packed(4, clicks.map(({ time }) => time - first)),
    packed(6, clicks.map(({ visitor }) => visitor)),
    ...columns,
  ]);
}
