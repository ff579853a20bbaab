// Waits for typing to pause before it causes a request.

import { useEffect, useState } from "preact/hooks";

const PAUSE_MILLIS = 250;

export function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), PAUSE_MILLIS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
