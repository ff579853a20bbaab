// A stand-in on loopback for the parts of Cloudflare's API that a deploy uses. Real wrangler talks to it.

import { once } from "node:events";
import { createServer } from "node:http";
import { DatabaseSync } from "node:sqlite";
import { buffer } from "node:stream/consumers";
import { unstable_splitSqlQuery } from "wrangler";

export const ACCOUNT = "0123456789abcdef0123456789abcdef";

class Refusal extends Error {
  constructor(status, code, message) {
    super(message);
    Object.assign(this, { status, code });
  }
}

export async function startCloudflare() {
  const account = { databases: [], namespaces: [], worker: undefined, domains: [], failing: undefined, unknown: [] };
  const worker = () => account.worker ?? refuse(404, 10007, "This Worker does not exist on your account.");
  const database = (key) => account.databases.find(({ uuid, name }) => [uuid, name].includes(key)) ?? refuse(404, 7404, "Not found");
  const shown = ({ uuid, name }) => ({ uuid, name });

  async function upload(request) {
    const form = await request.formData();
    const metadata = JSON.parse(await new Response(form.get("metadata")).text());
    const before = account.worker?.bindings ?? [];
    const resolve = (binding) => (binding.type === "inherit" ? before.find(({ name }) => name === binding.name) : { id: binding.database_id, ...binding });
    const given = metadata.bindings.map(resolve);
    const kept = before.filter(({ type, name }) => metadata.keep_bindings?.includes(type) && !given.some((binding) => binding.name === name));
    const { sqlite } = database(given.find(({ name }) => name === "DB").id);
    account.worker = {
      ...account.worker,
      bindings: [...given, ...kept],
      files: [...form.keys()],
      migrationTag: metadata.migrations?.new_tag ?? account.worker?.migrationTag,
      tablesAtUpload: sqlite.prepare("SELECT name FROM sqlite_schema").all().map(({ name }) => name),
    };
    return { id: "00000000-0000-4000-8000-000000000001", etag: "1", deployment_id: "00000000000040008000000000000001", resources: { script: {} } };
  }

  const script = () => ({ id: "linkforge", tag: "1", last_deployed_from: "wrangler", migration_tag: worker().migrationTag });
  const routes = {
    "GET /user/tokens/verify": () => ({ id: "1", status: "active" }),
    "GET /user": () => ({ email: "operator@example.com" }),
    "GET /accounts": () => [{ id: ACCOUNT, name: "Account" }],
    "GET /memberships": () => [{ account: { id: ACCOUNT, name: "Account" } }],
    "GET /d1/database": () => account.databases.map(shown),
    "POST /d1/database": async (request) => {
      const created = { uuid: crypto.randomUUID(), name: (await request.json()).name, sqlite: new DatabaseSync(":memory:") };
      account.databases.push(created);
      return shown(created);
    },
    "GET /d1/database/([^/]+)": (_, key) => shown(database(key)),
    "POST /d1/database/([^/]+)/query": async (request, key) => {
      const run = (sql) => ({ success: true, results: database(key).sqlite.prepare(sql).all(), meta: { duration: 0 } });
      return unstable_splitSqlQuery((await request.json()).sql).map(run);
    },
    "GET /storage/kv/namespaces": () => account.namespaces,
    "POST /storage/kv/namespaces": async (request) => {
      const { title } = await request.json();
      if (account.namespaces.some((namespace) => namespace.title === title)) refuse(400, 10014, "It already exists.");
      account.namespaces.push({ id: crypto.randomUUID().replaceAll("-", ""), title });
      return account.namespaces.at(-1);
    },
    "GET /workers/subdomain": () => ({ subdomain: "account" }),
    "GET /workers/scripts": () => (account.worker ? [script()] : []),
    "GET /workers/services/linkforge": () => ({ default_environment: { environment: "production", script: script() } }),
    "GET /workers/scripts/linkforge/secrets": () => worker().bindings.filter(({ type }) => type === "secret_text").map(({ name, type }) => ({ name, type })),
    "GET /workers/scripts/linkforge/settings": () => ({ bindings: worker().bindings }),
    "GET /workers/scripts/linkforge/deployments": () => worker() && { deployments: [] },
    "POST /workers/scripts/linkforge/assets-upload-session": () => ({ jwt: "assets", buckets: [] }),
    "PUT /workers/scripts/linkforge": upload,
    "POST /workers/scripts/linkforge/versions": upload,
    "POST /workers/scripts/linkforge/deployments": () => ({ id: "1" }),
    "PATCH /workers/scripts/linkforge/script-settings": () => ({}),
    "GET /workers/workers/linkforge": () => ({ subdomain: { enabled: worker().onWorkersDev ?? false, previews_enabled: false } }),
    "POST /workers/scripts/linkforge/subdomain": async (request) => {
      const subdomain = await request.json();
      worker().onWorkersDev = subdomain.enabled;
      return subdomain;
    },
    "PUT /workers/scripts/linkforge/schedules": async (request) => ({ schedules: (worker().schedules = await request.json()) }),
    "POST /workers/scripts/linkforge/domains/changeset": () => ({ added: [], removed: [], updated: [], conflicting: [] }),
    "PUT /workers/scripts/linkforge/domains/records": async (request) => (account.domains = (await request.json()).origins.map(({ hostname }) => hostname)),
  };

  async function answer(incoming) {
    const url = new URL(incoming.url, "http://127.0.0.1");
    const call = `${incoming.method} ${url.pathname.replace(`/accounts/${ACCOUNT}/`, "/")}`;
    const body = incoming.method === "GET" ? undefined : await buffer(incoming);
    if (account.failing?.test(call)) refuse(400, 10000, "The stand-in was told to refuse this.");
    if (Number(url.searchParams.get("page")) > 1) return [];
    for (const [pattern, route] of Object.entries(routes)) {
      const match = call.match(new RegExp(`^${pattern}$`));
      if (match) return route(new Request(url, { method: incoming.method, headers: incoming.headers, body }), match[1]);
    }
    account.unknown.push(call);
    refuse(404, 7003, `The stand-in has no ${call}.`);
  }

  const server = createServer(async (incoming, response) => {
    const [status, body] = await answer(incoming).then(
      (result) => [200, { success: true, errors: [], messages: [], result }],
      ({ status = 400, code, message }) => [status, { success: false, errors: [{ code, message }], messages: [], result: null }],
    );
    response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const env = { CLOUDFLARE_API_BASE_URL: `http://127.0.0.1:${server.address().port}`, CLOUDFLARE_API_TOKEN: "stand-in", CLOUDFLARE_ACCOUNT_ID: ACCOUNT };
  return { account, env };
}

function refuse(status, code, message) {
  throw new Refusal(status, code, message);
}
