// Keys that act on the screen, unless they are being typed into something.

import { useEffect } from "preact/hooks";

export function isTyping({ target }: Event): boolean {
  return target instanceof Element && target.closest("input:not([type=checkbox]), textarea, select, dialog") !== null;
}

/** `key` is as `KeyboardEvent` names it, after `Mod+` if it takes Ctrl or Command. */
export function useShortcut(key: string, run: () => void): void {
  useEffect(() => {
    const listen = (event: KeyboardEvent): void => {
      const pressed = `${event.ctrlKey || event.metaKey ? "Mod+" : ""}${event.key}`;
      if (pressed !== key || event.altKey || isTyping(event)) return;
      if (document.querySelector(":popover-open")) return;
      event.preventDefault();
      run();
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  }, [key, run]);
}
