// Installs the tools that are missing. Slow ones go to a cache outside the checkout, keyed by version.

import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { Failure, IS_PACKAGE, outputOf, PACKAGE_BIN, preferProgramsIn, progress, ROOT, run } from "./processes.mjs";

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "linkforge");
/** The oldest Node that the pinned wrangler runs on. */
const OLDEST_NODE = "22.19.0";
const FETCHED_NODE = "24";
const WASM_TARGET = "wasm32-unknown-unknown";

/** Installs the npm packages, and makes `node` a current one for every program that we run. */
export async function setUpNode() {
  const isCurrent = process.versions.node.localeCompare(OLDEST_NODE, "en", { numeric: true }) >= 0;
  const node = isCurrent ? process.execPath : await fetchNode();
  if (IS_PACKAGE) return preferProgramsIn(dirname(node));
  const link = join(PACKAGE_BIN, "node");
  // `npm ci` removes the link, which may be how this very process came by its Node.
  const needsLink = !isCurrent || existsSync(link);
  if (!packagesMatchLockfile()) {
    progress("installing npm packages");
    await run("npm", ["ci", "--include=dev", "--no-audit", "--no-fund"], { env: { LINKFORGE_INSTALLING: "1" }, quiet: true });
  }
  // npm and npx look here first, so plain `npx wrangler` gets the current Node too.
  if (needsLink && !existsSync(link)) {
    rmSync(link, { force: true });
    symlinkSync(node, link);
  }
}

async function fetchNode() {
  const prefix = join(CACHE, `node-${FETCHED_NODE}`);
  const node = join(prefix, "bin", "node");
  if (outputOf(node, ["--version"])) return node;
  if (!outputOf("micromamba", ["--version"])) {
    throw new Failure(
      `wrangler needs Node ${OLDEST_NODE} or later, and this is ${process.versions.node}. ` +
        "Install a current Node from https://nodejs.org and run this again.",
    );
  }
  progress(`Node ${process.versions.node} is too old for wrangler: installing Node ${FETCHED_NODE} in ${prefix}`);
  mkdirSync(dirname(prefix), { recursive: true });
  const create = ["create", "--yes", "--prefix", prefix, "--channel", "conda-forge"];
  await run("micromamba", [...create, `nodejs=${FETCHED_NODE}`], { quiet: true });
  return node;
}

function packagesMatchLockfile() {
  /** @type {(path: string) => Record<string, { version: string, optional?: boolean }>} */
  const packagesIn = (path) => JSON.parse(readFileSync(join(ROOT, path), "utf8")).packages;
  const record = "node_modules/.package-lock.json";
  if (!existsSync(join(ROOT, record))) return false;
  const installed = packagesIn(record);
  return Object.entries(packagesIn("package-lock.json")).every(
    ([path, { version, optional }]) => !path || optional || installed[path]?.version === version,
  );
}

/** Installs what turns the crate into a Worker, and says where it is. */
export async function setUpRust() {
  const libraries = outputOf("rustc", ["--print", "target-libdir", "--target", WASM_TARGET]);
  if (!libraries) throw new Failure("Rust is missing. Install it from https://rustup.rs and run this again.");
  if (!existsSync(libraries)) {
    progress(`adding Rust's ${WASM_TARGET} target`);
    await run("rustup", ["target", "add", WASM_TARGET], { quiet: true });
  }
  // Each tool works only with the same release of its library.
  return {
    workerBuild: await cargoInstall("worker-build", "worker-build", lockedVersion("worker")),
    wasmBindgen: await cargoInstall("wasm-bindgen-cli", "wasm-bindgen", lockedVersion("wasm-bindgen")),
  };
}

/** @param {string} crate */
function lockedVersion(crate) {
  const lockfile = readFileSync(join(ROOT, "Cargo.lock"), "utf8");
  const version = lockfile.match(new RegExp(`^name = "${crate}"\\s+version = "(.+)"`, "m"))?.[1];
  if (!version) throw new Failure(`Cargo.lock does not list ${crate}.`);
  return version;
}

/**
 * @param {string} crate
 * @param {string} binary
 * @param {string} version
 */
async function cargoInstall(crate, binary, version) {
  const prefix = join(CACHE, `${crate}-${version}`);
  const path = join(prefix, "bin", binary);
  if (!existsSync(path)) {
    progress(`compiling ${crate} ${version} into ${prefix} (once; a few minutes)`);
    const install = ["install", "--locked", "--root", prefix, "--bin", binary, `${crate}@${version}`];
    await run("cargo", install, { quiet: true });
  }
  return path;
}
