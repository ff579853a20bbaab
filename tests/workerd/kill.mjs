// How code inside workerd has the process killed at a chosen point: it logs a line, which host.mjs obeys.

export const KILL_REQUEST = "kill in ms: ";
/** In case the host has gone. */
const LONGEST_HALT_MILLIS = 60_000;

/** With no delay, the process's only thread stands still here, so that nothing more happens before the kill. */
export function askForKill({ kill_millis: millis }) {
  if (millis === null) return;
  console.log(KILL_REQUEST + millis);
  if (millis > 0) return;
  for (const until = Date.now() + LONGEST_HALT_MILLIS; Date.now() < until; );
}
