// Trades a key for the cookie. The key itself is kept nowhere.

import { useMutation } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { actingAs } from "../api/client";
import { signIn, wasSignedIn } from "../api/session";
import { Form, TextField } from "../ui/form";
import { useTitle } from "../ui/layout";

export function SignIn(): ComponentChildren {
  useTitle("Sign in");
  const [key, setKey] = useState("");
  const attempt = useMutation({ mutationFn: () => signIn(key), gcTime: 0 });
  useEffect(() => document.querySelector("input")?.focus(), []);
  return (
    <main class="gate">
      <img src="/app/icon.svg" alt="" width="44" height="44" />
      <h1>Sign in to LinkForge</h1>
      <p class="soft">
        {wasSignedIn() ? "Your sign-in has ended. Sign in again to go on." : "Short links, and who clicks them."}
      </p>
      <Form class="card body stack" error={attempt.error} busy={attempt.isPending} onSubmit={attempt.mutate}>
        <TextField
          name="key"
          label="API key or operator token"
          type="password"
          autocomplete="current-password"
          required
          hint="No key? Ask an admin of your workspace."
          value={key}
          onChange={setKey}
        />
        <button class="button primary">Sign in</button>
        {actingAs && attempt.isError && (
          <a class="button" href={location.pathname}>
            Go to my own workspace
          </a>
        )}
      </Form>
    </main>
  );
}
