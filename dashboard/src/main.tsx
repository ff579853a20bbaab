// Starts the dashboard: the sign-in screen, or the shell around the screen that the address names.

import { QueryClientProvider, useQuery } from "@tanstack/preact-query";
import { type ComponentChildren, options, render } from "preact";
import { cache } from "./api/cache";
import { showTenant } from "./api/client";
import { readSession, SessionContext, startOver } from "./api/session";
import { Shell } from "./shell/shell";
import { SignIn } from "./shell/sign-in";
import { Failed } from "./ui/states";
import { applyTheme } from "./ui/theme";
import { Toasts } from "./ui/toast";

function App(): ComponentChildren {
  const session = useQuery({ queryKey: ["session"], queryFn: readSession });
  if (session.data) {
    showTenant(session.data.tenant.id);
    return (
      <SessionContext.Provider value={session.data}>
        <Shell />
      </SessionContext.Provider>
    );
  }
  if (session.data === null) return <SignIn />;
  return (
    session.error && (
      <main class="gate">
        <Failed error={session.error} retry={session.refetch}>
          <button class="button" onClick={startOver}>
            Use another key
          </button>
        </Failed>
      </main>
    )
  );
}

// A mutation takes up its form's values in an effect. Were that left until after the next paint,
// an Enter right after a paste would send what the field held before.
options.requestAnimationFrame = (flush) => queueMicrotask(flush);

applyTheme();
render(
  <QueryClientProvider client={cache}>
    <App />
    <Toasts />
  </QueryClientProvider>,
  document.body.appendChild(document.createElement("div")),
);
