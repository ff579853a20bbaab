// The typed client of /v1, and the one error that its calls throw.

import createClient from "openapi-fetch";
import type { components, operations, paths } from "../../../build/api";

export type Schemas = components["schemas"];
export type Link = Schemas["Link"];
export type QueryOf<Name extends keyof operations> = NonNullable<operations[Name]["parameters"]["query"]>;

/** The tenant that the operator acts as. It is in the address, since a link's id means nothing without it. */
export const actingAs = new URLSearchParams(location.search).get("tenant");

let shownTenant: string | undefined;

/**
 * Ties this page to one tenant. Another tab may sign in to a different one, and the cookie is
 * shared, so every call but those about the session itself names the tenant that it means.
 */
export function showTenant(id: string): void {
  shownTenant ??= id;
  if (shownTenant !== id) location.reload();
}

export const api = createClient<paths>({ headers: { "X-Tenant": actingAs } });
api.use({
  onRequest({ request, schemaPath }) {
    if (shownTenant && schemaPath !== "/v1/session") request.headers.set("X-Tenant", shownTenant);
  },
});

export class ApiError extends Error {
  /** Zero if no answer came. */
  readonly status: number;
  readonly code: Schemas["ProblemCode"] | undefined;
  readonly field: string | undefined;

  constructor(status: number, problem: Partial<Schemas["Problem"]>) {
    super(problem.detail ?? `The server answered with status ${status}.`);
    this.status = status;
    this.code = problem.code;
    this.field = problem.field ?? undefined;
  }
}

/** The body of a successful answer. */
export async function answer<Body>(call: Promise<{ data?: Body; error?: unknown; response: Response }>): Promise<Body> {
  const { data, error, response } = await call.catch((cause: unknown) => {
    if (cause instanceof DOMException && cause.name === "AbortError") throw cause;
    throw new ApiError(0, { detail: "The server cannot be reached. Check your connection and try again." });
  });
  if (!response.ok) throw new ApiError(response.status, typeof error === "object" && error ? error : {});
  return data as Body;
}

export interface Page<Item> {
  data: Item[];
  next_cursor: string | null;
}

/** A whole list. A page may be short or empty and still not be the last. */
export async function everyPage<Item>(
  read: (query: { cursor?: string; limit: number }) => Promise<Page<Item>>,
): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await read({ cursor, limit: 1000 });
    items.push(...page.data);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return items;
}

/** The parameters of a write that applies only to this version of the link. */
export function asSeen(link: Link): { path: { id: string }; header: { "If-Match": string } } {
  return { path: { id: link.id }, header: { "If-Match": `"${link.version}"` } };
}
