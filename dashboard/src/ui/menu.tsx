// A button that opens a list of actions, as a popover which the browser places and dismisses.

import { Ellipsis } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useRef, useState } from "preact/hooks";

const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

export function Menu({
  label,
  face,
  class: className = "icon-button",
  children,
}: {
  label: string;
  face?: ComponentChildren;
  class?: string;
  children: ComponentChildren;
}): ComponentChildren {
  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = STEPS[event.key];
    if (!open || !step) return;
    event.preventDefault();
    const items = [...(list.current?.querySelectorAll<HTMLElement>("a, button") ?? [])];
    const at = items.findIndex((item) => item === document.activeElement);
    items.at(at < 0 ? Math.min(step, 0) : (at + step) % items.length)?.focus();
  };
  return (
    <>
      <button type="button" class={className} aria-label={label} popovertarget={id} onKeyDown={onKeyDown}>
        {face ?? <Ellipsis />}
      </button>
      <div
        ref={list}
        id={id}
        class="menu"
        popover="auto"
        onKeyDown={onKeyDown}
        onBeforeToggle={(event) => setOpen(event.newState === "open")}
        onClick={() => list.current?.hidePopover()}
      >
        {open && children}
      </div>
    </>
  );
}
