// Keeps unsaved work while other screens are shown, and warns before the tab is closed on it.

import { useState } from "preact/hooks";

const unsaved = new Map<string, unknown>();

addEventListener("beforeunload", (event) => {
  if (unsaved.size > 0) event.preventDefault();
});

/** State that outlasts its component until it is set to `undefined`. */
export function useUnsaved<Work>(key: string): [Work | undefined, (work: Work | undefined) => void] {
  const [, redraw] = useState({});
  const set = (work: Work | undefined): void => {
    if (work === undefined) unsaved.delete(key);
    else unsaved.set(key, work);
    redraw({});
  };
  return [unsaved.get(key) as Work | undefined, set];
}
