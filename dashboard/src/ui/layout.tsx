// The parts that every screen is laid out with.

import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { href } from "../route";

export function useTitle(title: string): void {
  useEffect(() => void (document.title = `${title} · LinkForge`), [title]);
}

export function PageHead({
  title,
  note,
  children,
}: {
  title: string;
  note?: string;
  children?: ComponentChildren;
}): ComponentChildren {
  useTitle(title);
  return (
    <header class="page-head">
      <div class="row baseline">
        <h1>{title}</h1>
        {note && <span class="soft">{note}</span>}
      </div>
      <div class="row">{children}</div>
    </header>
  );
}

export function Card({
  title,
  text,
  actions,
  flush,
  children,
}: {
  title: string;
  text?: string;
  actions?: ComponentChildren;
  flush?: boolean;
  children?: ComponentChildren;
}): ComponentChildren {
  return (
    <section class="card" aria-label={title}>
      <header>
        <div>
          <h2>{title}</h2>
          {text && <p class="soft">{text}</p>}
        </div>
        {actions}
      </header>
      <div class={flush ? "flush" : "body stack"}>{children}</div>
    </section>
  );
}

interface Tab {
  /** What follows `base` in the address. The first tab's is empty. */
  path: string;
  label: string;
  screen: ComponentChildren;
}

export function TabbedScreens({
  label,
  base,
  current,
  screens,
}: {
  label: string;
  base: string;
  current: string | undefined;
  screens: (Tab | false)[];
}): ComponentChildren {
  const tabs = screens.filter((tab) => tab !== false);
  const shown = tabs.find(({ path }) => path === current) ?? tabs[0];
  return (
    <>
      <nav class="tabs" aria-label={label}>
        {tabs.map((tab) => (
          <a
            key={tab.path}
            href={href(tab.path ? `${base}/${tab.path}` : base)}
            aria-current={tab === shown ? "page" : undefined}
          >
            {tab.label}
          </a>
        ))}
      </nav>
      {shown?.screen}
    </>
  );
}

export function Segments<Value extends string>({
  label,
  choices,
  value,
  onChange,
}: {
  label: string;
  choices: [Value, string][];
  value: Value;
  onChange: (value: Value) => void;
}): ComponentChildren {
  return (
    <div class="segments" role="group" aria-label={label}>
      {choices.map(([choice, name]) => (
        <button key={choice} type="button" aria-pressed={choice === value} onClick={() => onChange(choice)}>
          {name}
        </button>
      ))}
    </div>
  );
}

export function Figure({
  label,
  about,
  value,
  children,
}: {
  label: string;
  about?: string;
  value: string;
  children?: ComponentChildren;
}): ComponentChildren {
  return (
    <div class="figure" title={about}>
      <dt>{label}</dt>
      <dd>
        <strong>{value}</strong>
        {children}
      </dd>
    </div>
  );
}

/** A short table, whose rows become labelled blocks on a phone. The last cell holds the row's actions. */
export function Table({
  heads,
  rows,
}: {
  heads: string[];
  rows: { key: string; cells: ComponentChildren[] }[];
}): ComponentChildren {
  return (
    <table class="table">
      <thead>
        <tr>
          {heads.map((head) => (
            <th key={head}>{head || <span class="unseen">Actions</span>}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map(({ key, cells }) => (
          <tr key={key}>
            {cells.map((cell, index) => (
              <td key={index} data-head={heads[index]}>
                {cell}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
