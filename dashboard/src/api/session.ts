// Who is signed in, and what they may do.

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { cache } from "./cache";
import { answer, api, ApiError, type Schemas } from "./client";

type Session = Schemas["Session"];

/** Scripts cannot see the cookie, so this says whether it is worth asking. It holds no secret. */
const SIGNED_IN = "linkforge.signed-in";

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("This screen needs a session.");
  return session;
}

export function useMay(scope: Schemas["Scope"]): boolean {
  return useSession().scopes.includes(scope);
}

export function wasSignedIn(): boolean {
  return localStorage.getItem(SIGNED_IN) !== null;
}

export async function readSession(): Promise<Session | null> {
  if (!wasSignedIn()) return null;
  return answer(api.GET("/v1/session")).catch((error: unknown) => {
    if (error instanceof ApiError && error.status === 401) return null;
    throw error;
  });
}

export async function signIn(key: string): Promise<void> {
  // A header cannot carry every character, and the server should be the one to refuse a wrong key.
  const headers = { Authorization: `Bearer ${key.trim().replace(/[^ -~]/g, "?")}` };
  const session = await answer(api.POST("/v1/session", { headers }));
  localStorage.setItem(SIGNED_IN, "");
  // What an earlier sign-in read may be more than this key is allowed to see.
  cache.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== "session" });
  cache.setQueryData(["session"], session);
}

export async function signOut(everywhere: boolean): Promise<void> {
  await answer(api.DELETE("/v1/session", { params: { query: { everywhere } }, headers: { "X-Tenant": null } }));
  startOver();
}

/** Loads the page afresh at the sign-in screen, so that nothing of the tenant stays in memory. */
export function startOver(): void {
  localStorage.removeItem(SIGNED_IN);
  location.assign(location.pathname);
}
