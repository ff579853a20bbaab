// The stretch of time that the address names, and the one before it, in the viewer's zone.

import type { Params } from "../route";
import { localInput } from "../ui/format";

export const RANGES = {
  "24h": "24 hours",
  "7d": "7 days",
  "30d": "30 days",
  "90d": "90 days",
  "12m": "12 months",
  custom: "Custom",
};
export type Range = keyof typeof RANGES;

const DAY_MILLIS = 86_400_000;

interface Span {
  from: string;
  /** Absent for "until now", so that the server's clock decides. */
  to?: string;
}

export function rangeOf({ range = "" }: Params): Range {
  return Object.hasOwn(RANGES, range) ? (range as Range) : "30d";
}

function shifted(time: Date, days: number, months = 0): Date {
  const date = new Date(time);
  date.setMonth(date.getMonth() + months, date.getDate() + days);
  return date;
}

function midnightOf(day: string | undefined): Date | undefined {
  const date = new Date(`${day}T00:00`);
  return Number.isNaN(date.getTime()) ? undefined : date;
}

/** The first and last day of a custom range. */
export function customDays({ from, to }: Params): [Date, Date] {
  const today = new Date(new Date().setHours(0, 0, 0, 0));
  return [midnightOf(from) ?? shifted(today, -29), midnightOf(to) ?? today];
}

export const dayInput = (date: Date): string => localInput(date).slice(0, 10);

/** The earlier span stops as far into its period as today is into this one, so that they compare fairly. */
export function spansOf(params: Params): { current: Span; previous: Span } {
  const [range, now] = [rangeOf(params), new Date()];
  const today = new Date(new Date(now).setHours(0, 0, 0, 0));
  const spans = (from: Date, to: Date | undefined, back: (time: Date) => Date): { current: Span; previous: Span } => ({
    current: { from: from.toISOString(), to: to?.toISOString() },
    previous: { from: back(from).toISOString(), to: back(to && (to < now || from > now) ? to : now).toISOString() },
  });
  if (range === "24h") {
    const back = (time: Date): Date => new Date(time.getTime() - DAY_MILLIS);
    return spans(back(now), undefined, back);
  }
  if (range === "12m")
    return spans(new Date(today.getFullYear(), today.getMonth() - 11), undefined, (time) => shifted(time, 0, -12));
  if (range === "custom") {
    const [first, last] = customDays(params);
    const days = Math.round((last.getTime() - first.getTime()) / DAY_MILLIS) + 1;
    return spans(first, shifted(last, 1), (time) => shifted(time, -days));
  }
  const days = parseInt(range);
  return spans(shifted(today, 1 - days), undefined, (time) => shifted(time, -days));
}
