// Packs the project, installs the tarball as a user without Rust would, and runs its command.

import assert from "node:assert/strict";
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { ROOT } from "../../scripts/processes.mjs";

const BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";
const COMMAND_MILLIS = 300_000;
const scratch = mkdtempSync(join(tmpdir(), "linkforge-package-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));

const isUsers = (folder) => !folder.startsWith(ROOT) && !existsSync(join(folder, "cargo"));
const ENVIRONMENT = {
  // npm's own variables name the checkout, and the developer's Cloudflare login must stay out of reach.
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|CLOUDFLARE_|CF_)/.test(name))),
  CLOUDFLARE_API_BASE_URL: "http://127.0.0.1:1",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  PATH: [dirname(process.execPath), ...process.env.PATH.split(delimiter).filter(isUsers)].join(delimiter),
  WRANGLER_HIDE_BANNER: "true",
  WRANGLER_SEND_METRICS: "false",
  XDG_CONFIG_HOME: join(scratch, "config"),
};

const [{ filename, files }] = JSON.parse(execFileSync("npm", ["pack", "--json", "--pack-destination", scratch], { cwd: ROOT }));
export const PACKED_FILES = files.map(({ path }) => path);
export const INSTALLATION = join(scratch, "installation");
mkdirSync(INSTALLATION);
writeFileSync(join(INSTALLATION, "package.json"), "{}");
execFileSync("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", join(scratch, filename)], { cwd: INSTALLATION, env: ENVIRONMENT });

/** Below the ports that the system hands out, one of which wrangler's own listeners could take meanwhile. */
async function freePort() {
  for (let port = 20_000; ; port++) {
    const probe = createServer().listen(port, "127.0.0.1");
    if (await once(probe, "listening").catch(() => false)) return once(probe.close(), "close").then(() => port);
  }
}

/** An empty folder from which `npx` finds the installed package. */
export function newFolder() {
  const path = mkdtempSync(join(INSTALLATION, "folder-"));
  const read = (name) => readFileSync(join(path, name), "utf8");
  /** Runs a command of an installed package, without the second that npx takes to find it. */
  const npx = ([program, ...args], env = {}) =>
    new Promise((resolve) => {
      const done = (error, stdout, stderr) => resolve({ ok: !error, output: stdout + stderr });
      execFile(join(INSTALLATION, "node_modules", ".bin", program), args, { cwd: path, env: { ...ENVIRONMENT, ...env }, timeout: COMMAND_MILLIS }, done).stdin.end();
    });
  const succeed = async (args, env) => {
    const { ok, output } = await npx(args, env);
    assert.ok(ok, output);
    return output;
  };

  /** Runs `linkforge dev` for the length of `use`. */
  async function withServer(use) {
    const port = await freePort();
    const options = { cwd: path, env: { ...ENVIRONMENT, PORT: port }, detached: true, stdio: ["ignore", "pipe", "inherit"] };
    const server = spawn("npx", ["--no", "linkforge", "dev", "--inspector-port", "0"], options);
    const closed = once(server, "close");
    try {
      await new Promise((resolve, reject) => {
        server.stdout.on("data", (text) => String(text).includes("LinkForge is running") && resolve());
        closed.then(() => reject(new Error("linkforge dev ended")));
      });
      const token = read(".dev.vars").match(/ADMIN_TOKEN=(\w+)/)[1];
      const visit = (target) => fetch(`http://127.0.0.1:${port}${target}`, { redirect: "manual", headers: { "User-Agent": BROWSER } });
      const api = async (method, target, body) => {
        const text = typeof body === "object" ? JSON.stringify(body) : body;
        const response = await fetch(`http://127.0.0.1:${port}${target}`, { method, body: text, headers: { Authorization: `Bearer ${token}` } });
        const answer = await response.text();
        assert.ok(response.ok, answer);
        return response.headers.get("Content-Type") === "application/json" ? JSON.parse(answer) : answer;
      };
      return await use({ api, visit });
    } finally {
      if (server.exitCode === null) process.kill(-server.pid, "SIGINT");
      await closed;
    }
  }
  return { path, read, npx, succeed, withServer };
}
