// Names for the API's codes. Each table is checked against the generated types, so none can fall behind.

import type { Schemas } from "../api/client";

const regions = new Intl.DisplayNames("en", { type: "region", fallback: "none" });

export const STATUSES: Record<Schemas["LinkStatus"], string> = {
  active: "Active",
  scheduled: "Scheduled",
  expired: "Expired",
  disabled: "Disabled",
  blocked: "Taken down",
  deleted: "Deleted",
};

export const DEVICES: Record<Schemas["Device"], string> = {
  desktop: "Desktop",
  mobile: "Mobile",
  tablet: "Tablet",
  tv: "TV",
  console: "Console",
  other: "Other",
};

export const SYSTEMS: Record<Schemas["Os"], string> = {
  ios: "iOS",
  android: "Android",
  windows: "Windows",
  macos: "macOS",
  linux: "Linux",
  chromeos: "ChromeOS",
  other: "Other",
};

export const CONTINENTS: Record<NonNullable<Schemas["When"]["continent"]>[number], string> = {
  AF: "Africa",
  AN: "Antarctica",
  AS: "Asia",
  EU: "Europe",
  NA: "North America",
  OC: "Oceania",
  SA: "South America",
};

export function countryName(code: string): string {
  return (/^[A-Z]{2}$/.test(code) && regions.of(code)) || code;
}

export function flag(code: string): string {
  const REGIONAL_INDICATOR_OFFSET = 0x1f1a5;
  return countryName(code) === code
    ? ""
    : String.fromCodePoint(...[...code].map((letter) => letter.charCodeAt(0) + REGIONAL_INDICATOR_OFFSET));
}

const LETTERS = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];
/** Codes that the browser can name and that no visitor comes from. */
const NOT_COUNTRIES = ["AC", "CP", "CQ", "DG", "EA", "EU", "EZ", "IC", "QO", "TA", "UN", "XA", "XB", "ZZ"];
let countryNames: Record<string, string> | undefined;

/** The countries that the browser knows, in the order of their names. */
export function countries(): Record<string, string> {
  return (countryNames ??= Object.fromEntries(
    LETTERS.flatMap((first) => LETTERS.map((second) => first + second))
      .filter(
        (code) =>
          regions.of(code) && new Intl.Locale("und", { region: code }).region === code && !NOT_COUNTRIES.includes(code),
      )
      .map((code): [string, string] => [code, countryName(code)])
      .sort((a, b) => a[1].localeCompare(b[1])),
  ));
}

export const variantName = (number: number): string => `Variant ${LETTERS[number] ?? number + 1}`;

/** The number by which figures name the variant at `index`. */
export const variantNumber = (link: { variant_numbers?: number[] }, index: number): number =>
  link.variant_numbers?.[index] ?? index;
