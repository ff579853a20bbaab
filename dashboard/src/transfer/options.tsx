// What can be said about a file, for when the API cannot tell by itself.

import type { ComponentChildren } from "preact";
import type { QueryOf } from "../api/client";
import { useHostChoices } from "../api/lookups";
import { SelectField } from "../ui/form";
import { Card } from "../ui/layout";

export type Options = Omit<QueryOf<"start_import">, "dry_run" | "mapping">;

const ENCODINGS: [string, string][] = [
  ["", "Unicode"],
  ["windows-1252", "Western European"],
  ["windows-1250", "Central European"],
  ["windows-1251", "Cyrillic"],
  ["macintosh", "Mac Roman"],
  ["shift_jis", "Japanese"],
  ["euc-kr", "Korean"],
  ["gbk", "Simplified Chinese"],
  ["big5", "Traditional Chinese"],
];

function ownOffset(): string {
  const minutes = -new Date().getTimezoneOffset();
  return `${minutes < 0 ? "-" : "+"}${new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16)}`;
}

export function ImportOptions({
  options,
  onChange,
  isUnread,
}: {
  options: Options;
  onChange: (options: Options) => void;
  isUnread: boolean;
}): ComponentChildren {
  const select = (name: keyof Options, label: string, choices: [string, string][]): ComponentChildren => (
    <SelectField
      name={name}
      label={label}
      choices={choices}
      value={options[name] ?? ""}
      onChange={(value) => onChange({ ...options, [name]: value || undefined })}
    />
  );
  return (
    <Card title="Options">
      <div class="columns">
        {select("on_conflict", "If a slug exists already", [
          ["", "Keep the existing link"],
          ["update", "Update it from the file"],
        ])}
        {select("domain", "Domain", [["", "As the file says, or the default"], ...useHostChoices()])}
      </div>
      <details open={isUnread || undefined}>
        <summary>How the file is written</summary>
        <div class="columns">
          {select("date_order", "Dates", [
            ["", "Work it out"],
            ["dmy", "Day first"],
            ["mdy", "Month first"],
          ])}
          {select("utc_offset", "Times without a zone", [
            ["", "UTC"],
            [ownOffset(), `My present offset, ${ownOffset()}`],
          ])}
          {select("delimiter", "Separator", [
            ["", "Work it out"],
            ["comma", "Comma"],
            ["semicolon", "Semicolon"],
            ["tab", "Tab"],
            ["pipe", "Pipe"],
            ["none", "None"],
          ])}
          {select("encoding", "Text encoding", ENCODINGS)}
        </div>
      </details>
    </Card>
  );
}
