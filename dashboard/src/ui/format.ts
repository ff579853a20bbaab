// Numbers, times and addresses as people read them, in the viewer's locale and zone.

const numbers = new Intl.NumberFormat();
const compactNumbers = new Intl.NumberFormat(undefined, { notation: "compact", maximumFractionDigits: 1 });
const shares = new Intl.NumberFormat(undefined, { style: "percent", maximumFractionDigits: 1 });
const days = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const instants = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const spans = new Intl.RelativeTimeFormat("en", { style: "narrow" });

export const ZONE = days.resolvedOptions().timeZone;

export const count = (value: number): string => numbers.format(value);
export const compact = (value: number): string => compactNumbers.format(value);
export const percent = (part: number, whole: number): string => shares.format(whole === 0 ? 0 : part / whole);
export const day = (time: string): string => days.format(new Date(time));
export const instant = (time: string): string => instants.format(new Date(time));
export const counted = (value: number, noun: string): string => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
export const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export function ago(time: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return spans.format(-minutes, "minute");
  if (minutes < 24 * 60) return spans.format(-Math.floor(minutes / 60), "hour");
  return minutes < 7 * 24 * 60 ? spans.format(-Math.floor(minutes / (24 * 60)), "day") : day(time);
}

/** An instant as a `datetime-local` input holds it. */
export function localInput(time: string | Date): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export const withoutScheme = (url: string): string => url.replace(/^https?:\/\//, "");

/** A short URL's host, and its slug as it was typed. */
export function shortParts(shortUrl: string): [host: string, slug: string] {
  const { host, pathname } = new URL(shortUrl);
  return [host, decodeURIComponent(pathname.slice(1))];
}

export const shortName = (shortUrl: string): string => shortParts(shortUrl).join("/");

/** People type `example.com/page`. Whether the result will do is for the API to say. */
export function withScheme(typed: string): string {
  const text = typed.trim();
  return /^[^\s/:@]+\.[^\s/:@]+(:\d+)?([/?#]|$)/.test(text) ? `https://${text}` : text;
}
