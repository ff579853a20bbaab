// What a rule can ask of a visitor, and how that reads as a sentence.

import type { Schemas } from "../api/client";
import { instant } from "../ui/format";
import { CONTINENTS, countries, DEVICES, SYSTEMS } from "../ui/names";

export type When = Schemas["When"];
export type ConditionName = keyof When;

interface Condition {
  label: string;
  names?: () => Record<string, string>;
  example?: string;
  isTime?: true;
}

export const CONDITIONS: Record<ConditionName, Condition> = {
  country: { label: "Country", names: countries },
  region: { label: "Region", example: "US-CA" },
  continent: { label: "Continent", names: () => CONTINENTS },
  device: { label: "Device", names: () => DEVICES },
  os: { label: "System", names: () => SYSTEMS },
  language: { label: "Language", example: "de, or pt-BR" },
  referrer: { label: "Referrer", example: "news.example" },
  query: { label: "Query", example: "ref=mail" },
  from: { label: "From", isTime: true },
  until: { label: "Until", isTime: true },
};

export const conditionsOf = (when: When): ConditionName[] => Object.keys(when) as ConditionName[];

export function describe(when: When): string {
  const clause = (name: ConditionName): string => {
    const [{ label, names }, value] = [CONDITIONS[name], when[name] ?? []];
    return typeof value === "string"
      ? `${label} ${instant(value)}`
      : `${label} is ${value.map((code) => names?.()[code] ?? code).join(" or ")}`;
  };
  return conditionsOf(when).map(clause).join(", and ");
}
