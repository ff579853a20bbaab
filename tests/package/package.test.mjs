// The npm package, as its user meets it: running, upgrading, deploying, backing up and restoring.

import assert from "node:assert/strict";
import { appendFileSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startCloudflare } from "./cloudflare.mjs";
import { INSTALLATION, newFolder, PACKED_FILES } from "./installed.mjs";

const URL = "https://example.com/";
const locationOf = async (visit) => (await visit).headers.get("Location");
const bindingsOf = ({ worker }) => Object.fromEntries(worker.bindings.map(({ name, text, id, namespace_id }) => [name, text ?? id ?? namespace_id]));

async function eventually(holds) {
  for (let tries = 0; !(await holds()); tries++) {
    assert.ok(tries < 300, `still waiting: ${holds}`);
    await sleep(100);
  }
}

test("the tarball has the built Worker, and no sources or secrets", () => {
  for (const file of ["build/index_bg.wasm", "build/assets/app/index.html", "migrations/0001_links.sql", "wrangler.toml"]) {
    assert.ok(PACKED_FILES.includes(file), file);
  }
  assert.deepEqual(PACKED_FILES.filter((file) => /^(src|target|tests|scripts\/demo|\.)/.test(file)), []);
});

test("dev keeps its config, token and links in the folder, and an upgrade adds only what is missing", async () => {
  const modules = () => readdirSync(join(INSTALLATION, "node_modules"), { recursive: true }).sort();
  const [folder, before] = [newFolder(), modules()];
  await folder.withServer(async ({ api, visit }) => {
    await api("POST", "/v1/links", { url: URL, slug: "hello" });
    assert.equal(await locationOf(visit("/hello")), URL);
    assert.match(await (await visit("/app/")).text(), /<title>LinkForge/);
  });

  const older = folder.read("wrangler.toml").replace(/\[\[ratelimits]]\nname = "PASSWORD_GUESSES"[^]*?}\n/, "").replace("limit = 10000", "limit = 123");
  assert.doesNotMatch(older, /PASSWORD_GUESSES/);
  const vars = folder.read(".dev.vars").replace(/^(?=\w+=.)/gm, "export ");
  writeFileSync(join(folder.path, ".dev.vars"), vars);
  writeFileSync(join(folder.path, "wrangler.toml"), `\ufeff# Mine.\n${older}`.replaceAll("\n", "\r\n"));
  await folder.withServer(async ({ api, visit }) => {
    assert.equal((await api("GET", "/v1/health")).status, "ok");
    assert.equal(await locationOf(visit("/hello")), URL);
  });
  assert.match(folder.read("wrangler.toml"), /# Mine[^]*limit = 123/);
  assert.equal(folder.read(".dev.vars"), vars);
  assert.match(folder.read(".gitignore"), /\.dev\.vars/);
  assert.deepEqual(modules(), before);
});

test("another Worker's folder is left alone", async () => {
  const folder = newFolder();
  writeFileSync(join(folder.path, "wrangler.toml"), 'name = "theirs"\n');
  assert.match((await folder.npx(["linkforge", "dev"])).output, /another Worker's wrangler.toml/);
  assert.deepEqual(readdirSync(folder.path), ["wrangler.toml"]);
});

test("deploy migrates before it uploads, sets the token once, and keeps its settings", async () => {
  const [folder, { account, env }] = [newFolder(), await startCloudflare()];
  const deploy = (...args) => folder.npx(["linkforge", "deploy", ...args], env);
  writeFileSync(join(folder.path, ".dev.vars"), `ADMIN_TOKEN=${"local".repeat(8)}\n`);

  // The first run fails when D1 and KV exist and the Worker does not.
  account.failing = /^PUT \/workers\/scripts\/linkforge$/;
  assert.equal((await deploy()).ok, false);
  assert.equal(account.namespaces.length, 1);
  account.failing = undefined;
  const output = await folder.succeed(["linkforge", "deploy"], env);
  assert.match(output, /deployed at https:\/\/linkforge\.account\.workers\.dev/);

  const first = bindingsOf(account);
  assert.match(first.ADMIN_TOKEN, /^[0-9a-f]{64}$/);
  assert.equal(folder.read(".admin-token").trim(), first.ADMIN_TOKEN);
  assert.equal(statSync(join(folder.path, ".admin-token")).mode & 0o077, 0);
  assert.ok(!output.includes(first.ADMIN_TOKEN));
  assert.deepEqual([first.PLAN, first.DB, first.LINKS], ["free", account.databases[0].uuid, account.namespaces[0].id]);
  assert.ok(account.worker.tablesAtUpload.includes("records") && account.worker.files.some((name) => name.endsWith(".wasm")));
  assert.deepEqual(account.worker.schedules, [{ cron: "* * * * *" }]);

  rmSync(join(folder.path, ".admin-token"));
  assert.match((await deploy("--domain", "go.example.com")).output, /replace any DNS record/);
  account.failing = /^PUT .*domains\/records$/;
  const config = folder.read("wrangler.toml");
  assert.match((await deploy("--domain", "og.example.com", "--replace-dns")).output, /told to refuse/);
  assert.equal(folder.read("wrangler.toml"), config);
  account.failing = undefined;
  assert.match((await deploy("--domain", "Go.example.com", "--plan", "paid", "--replace-dns")).output, /deployed at https:\/\/go\.example\.com/);
  assert.match((await deploy("--domain", "other.example.com")).output, /links printed with it would stop working/);
  await folder.succeed(["wrangler", "deploy"], env);
  assert.deepEqual(bindingsOf(account), { ...first, PLAN: "paid", DEFAULT_HOST: "go.example.com" });
  assert.deepEqual([account.domains, account.worker.onWorkersDev], [["go.example.com"], true]);

  // From another folder, and with no answer about the secrets, which must not pass for "none".
  const elsewhere = newFolder();
  account.failing = /secrets$/;
  assert.equal((await elsewhere.npx(["linkforge", "deploy"], env)).ok, false);
  account.failing = undefined;
  await elsewhere.succeed(["linkforge", "deploy"], env);
  const last = bindingsOf(account);
  assert.deepEqual([last.ADMIN_TOKEN, last.DB, last.LINKS], [first.ADMIN_TOKEN, first.DB, first.LINKS]);
  assert.deepEqual([account.databases.length, account.namespaces.length, account.unknown], [1, 1, []]);
});

test("deploy says what is wrong before it touches an account", async () => {
  const folder = newFolder();
  for (const [args, cause] of [[["--plan", "pro"], /free or paid/], [["--domain", "https://a.example"], /host name/], [["--zone"], /Usage/], [[], /not logged in/]]) {
    const { ok, output } = await folder.npx(["linkforge", "deploy", ...args]);
    assert.ok(!ok && cause.test(output), output);
  }
  appendFileSync(join(folder.path, "wrangler.toml"), '\n[[routes]]\npattern = "links.example.org"\ncustom_domain = true\n');
  assert.match((await folder.npx(["linkforge", "deploy"])).output, /replace any DNS record of links\.example\.org/);
  await folder.succeed(["linkforge", "deploy", "--dry-run"]);
});

test("a backup loads into an empty instance, and KV follows an older one back", async () => {
  const [source, empty] = [newFolder(), newFolder()];
  const backup = join(source.path, "backup.sql");
  const awkward = { url: `${URL}?path=C:\\new;'`, slug: "awkward", title: "BEGIN; it's\r\n\\n", card: { description: "two\nlines" }, tags: ["🌵"] };
  const load = (folder) => folder.succeed(["wrangler", "d1", "execute", "DB", "--local", "--file", backup]);
  const clicks = async (api, { id }) => (await api("GET", `/v1/links/${id}`)).clicks;

  const { links, history } = await source.withServer(async ({ api, visit }) => {
    await api("POST", "/v1/links/bulk", { create: [awkward, ...Array.from({ length: 30 }, (_, index) => ({ url: URL + index }))] });
    await visit("/awkward");
    await eventually(async () => (await api("GET", "/v1/stats")).clicks === 1);
    return { links: (await api("GET", "/v1/links")).data, history: await api("GET", "/v1/admin/clicks") };
  });
  await source.succeed(["wrangler", "d1", "export", "DB", "--local", "--output", backup]);

  await empty.succeed(["linkforge", "deploy", "--dry-run"]);
  await load(empty);
  await empty.withServer(async ({ api, visit }) => {
    await api("POST", "/v1/admin/projection/rebuild");
    await api("POST", "/v1/admin/clicks", history);
    const stored = (link) => ({ ...link, short_url: null, propagating: null });
    assert.deepEqual((await api("GET", "/v1/links")).data.map(stored), links.map(stored));
    for (const link of links) assert.equal(await locationOf(visit(`/${link.slug}`)), link.url);
  });
  assert.equal((await empty.succeed(["wrangler", "kv", "key", "list", "--binding", "LINKS", "--local"])).match(/"link:/g).length, links.length);

  const later = await source.withServer(async ({ api, visit }) => {
    await api("PATCH", `/v1/links/${links[0].id}`, { url: `${URL}edited` });
    const link = await api("POST", "/v1/links", { url: URL, slug: "later" });
    await visit("/later");
    await eventually(async () => (await clicks(api, link)) === 1);
    return link;
  });
  // As Time Travel does: D1 goes back, and KV and the clicks do not.
  rmSync(join(source.path, ".wrangler", "state", "v3", "d1"), { recursive: true });
  await load(source);
  await source.withServer(async ({ api, visit }) => {
    await api("POST", "/v1/admin/projection/rebuild");
    assert.equal(await locationOf(visit(`/${links[0].slug}`)), links[0].url);
    assert.equal((await visit("/later")).status, 404);
    const again = await api("POST", "/v1/links", { url: URL, slug: "later" });
    assert.notEqual(again.id, later.id);
    assert.equal(await clicks(api, again), 0);
  });
});
