// Takes a Cloudflare login to a working shortener. Each step is safe to repeat, so running it again
// upgrades, or finishes a run that failed halfway.

import { randomBytes } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { domainToASCII } from "node:url";
import { parseArgs } from "node:util";
import { addEntry, entriesOf, keepingEditsOnSuccess, readConfig, setValue } from "./config.mjs";
import { capture, Failure, FOLDER, progress, run } from "./processes.mjs";

/** @typedef {import("./config.mjs").Config} Config */
/** @typedef {ReturnType<typeof deployOptions>} Options */

const USAGE = "Usage: linkforge deploy [--domain go.example.com] [--plan free|paid] [--replace-dns] [--dry-run]";
const TOKEN_FILE = ".admin-token";

/** @param {string[]} args */
export function deployOptions(args) {
  const [text, flag] = /** @type {const} */ ([{ type: "string" }, { type: "boolean", default: false }]);
  let values;
  try {
    ({ values } = parseArgs({ args, options: { domain: text, plan: text, "replace-dns": flag, "dry-run": flag } }));
  } catch (error) {
    throw new Failure(`${error instanceof Error ? error.message : error}\n${USAGE}`);
  }
  if (values.plan !== undefined && !["free", "paid"].includes(values.plan)) {
    throw new Failure(`--plan is "${values.plan}", and must be free or paid.`);
  }
  const domain = values.domain === undefined ? undefined : domainToASCII(values.domain);
  if (domain !== undefined && (/[/:]/.test(values.domain ?? "") || !/^([a-z0-9-]+\.)+[a-z][a-z0-9-]*$/.test(domain))) {
    throw new Failure(`--domain is "${values.domain}", and must be a host name such as go.example.com.`);
  }
  return { domain, plan: values.plan, replaceDns: values["replace-dns"], dryRun: values["dry-run"] };
}

/** @param {Options} options */
export async function deploy(options) {
  const config = await readConfig();
  checkDomain(config, options);
  if (options.dryRun) return run("wrangler", ["deploy", "--dry-run"]);

  await logIn();
  const secrets = deployedSecrets();
  await createDatabase(config);
  progress("applying migrations");
  await run("wrangler", ["d1", "migrations", "apply", "DB", "--remote", "--force"], { quiet: true });

  const leftover = secrets === undefined ? leftoverNamespace(config) : undefined;
  if (leftover) await setValue("kv_namespaces", "id", leftover);

  const needsToken = !secrets?.includes("ADMIN_TOKEN");
  // Kept in the config, so that a later run, or a plain `wrangler deploy`, does not undo them.
  const targets = await keepingEditsOnSuccess(async () => {
    if (options.plan) await setValue("vars", "PLAN", options.plan);
    if (options.domain) {
      await addEntry("routes", "pattern", { pattern: options.domain, custom_domain: true });
      await setValue("vars", "DEFAULT_HOST", options.domain);
    }
    return upload(needsToken ? { ADMIN_TOKEN: adminToken() } : undefined);
  });
  const host = (await readConfig()).vars?.DEFAULT_HOST;
  const address = host ? `https://${host}` : targets.find((target) => target.startsWith("https://"));
  console.log(`\nLinkForge is deployed${address ? ` at ${address}, with its dashboard at ${address}/app/` : ""}`);
  if (existsSync(join(FOLDER, TOKEN_FILE))) {
    console.log(`The token of the first deploy is in ${TOKEN_FILE}. Sign in with it, and keep a copy: Cloudflare cannot show it.`);
  }
}

/**
 * @param {Config} config
 * @param {Options} options
 */
function checkDomain(config, { domain, replaceDns, dryRun }) {
  const current = config.vars?.DEFAULT_HOST;
  if (domain && current && current !== domain) {
    throw new Failure(
      `The default domain is ${current}, and links printed with it would stop working. To add a domain, ` +
        "route it in wrangler.toml and register it with POST /v1/domains. To move, change DEFAULT_HOST there.",
    );
  }
  // On a terminal wrangler asks before it takes over a host. Elsewhere it just does, at every deploy,
  // and it has no command that tells which hosts are the Worker's already.
  const routed = [...entriesOf(config, "routes"), ...entriesOf(config, "route")].filter((route) => route.custom_domain);
  const hosts = new Set([...routed.map(({ pattern }) => pattern), ...(domain ? [domain] : [])]);
  if (hosts.size > 0 && !process.stdout.isTTY && !replaceDns && !dryRun) {
    throw new Failure(
      `Without a terminal, wrangler would replace any DNS record of ${[...hosts].join(", ")}, and not ask. ` +
        "Run this in a terminal, or add --replace-dns.",
    );
  }
}

async function logIn() {
  const { status, stdout, stderr } = capture("wrangler", ["whoami", "--json"]);
  // A token that may not read its own account fails here too, and can still deploy.
  if (status === 0 || !/"loggedIn":\s*false/.test(stdout + stderr)) return;
  if (!process.stdin.isTTY) {
    throw new Failure("You are not logged in to Cloudflare. Run `npx wrangler login`, or set CLOUDFLARE_API_TOKEN.");
  }
  await run("wrangler", ["login"]);
}

/**
 * The list that a wrangler command prints, or `undefined` if it fails with `absence`.
 * @param {string[]} args
 * @param {RegExp} [absence]
 * @returns {Config[] | undefined}
 */
function listed(args, absence) {
  const { status, stdout, stderr } = capture("wrangler", args);
  if (status === 0) return JSON.parse(stdout.slice(stdout.search(/^\[/m), stdout.lastIndexOf("]") + 1));
  if (absence?.test(stderr)) return undefined;
  throw new Failure(`${stdout}${stderr}wrangler ${args.join(" ")} failed (${status}).`);
}

/** Their names, or `undefined` for a new Worker. Any doubt stops the run: it could replace the token. */
function deployedSecrets() {
  return listed(["secret", "list", "--format", "json"], /Worker ".*" not found/)?.map(({ name }) => name);
}

/**
 * `wrangler deploy` would create it too, but only as it uploads the code that needs its tables.
 * @param {Config} config
 */
async function createDatabase(config) {
  const { database_id: id, database_name: name } = entriesOf(config, "d1_databases")[0] ?? {};
  if (id || !name || listed(["d1", "list", "--json"])?.some((existing) => existing.name === name)) return;
  progress(`creating the D1 database ${name}`);
  await run("wrangler", ["d1", "create", name, "--update-config=false"], { quiet: true });
}

/**
 * The id of a KV namespace that a failed first upload left. wrangler would refuse to make it again.
 * @param {Config} config
 * @returns {string | undefined}
 */
function leftoverNamespace(config) {
  if (entriesOf(config, "kv_namespaces")[0]?.id) return undefined;
  return listed(["kv", "namespace", "list"])?.find(({ title }) => title === `${config.name}-links`)?.id;
}

/** Saved before it is uploaded, so that no failure can lock the operator out. */
function adminToken() {
  const path = join(FOLDER, TOKEN_FILE);
  if (!existsSync(path)) writeFileSync(path, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600 });
  return readFileSync(path, "utf8").trim();
}

/**
 * Uploads the Worker, creating KV if it has none. Gives the addresses and triggers that it got.
 * @param {Record<string, string> | undefined} secrets
 * @returns {Promise<string[]>}
 */
async function upload(secrets) {
  const scratch = mkdtempSync(join(tmpdir(), "linkforge-"));
  try {
    const [secretsFile, report] = [join(scratch, "secrets.json"), join(scratch, "report.ndjson")];
    if (secrets) writeFileSync(secretsFile, JSON.stringify(secrets));
    const args = ["deploy", ...(secrets ? ["--secrets-file", secretsFile] : [])];
    await run("wrangler", args, { env: { WRANGLER_OUTPUT_FILE_PATH: report } });
    const entries = readFileSync(report, "utf8").trim().split("\n").map((line) => JSON.parse(line));
    const targets = entries.find(({ type }) => type === "deploy")?.targets;
    if (!targets) throw new Failure("Nothing was deployed.");
    return targets;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
