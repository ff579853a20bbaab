// `npm run bench -- [suite…] [--quick]` runs the files in suites/, or the ones named.

import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { basename, join } from "node:path";
import { parseArgs } from "node:util";
import { Failure, outputOf } from "../scripts/processes.mjs";
import { IN_MEMORY } from "../tests/workerd/runtime.mjs";
import { summarise } from "./report.mjs";

/** @typedef {{ quick: boolean }} Settings `quick` is one round of each: for tuning, not for quoting. */

const SUITES = readdirSync(join(import.meta.dirname, "suites")).map((file) => basename(file, ".mjs"));

try {
  const { values, positionals } = parseArgs({ options: { quick: { type: "boolean" } }, allowPositionals: true, strict: false });
  const unknown = [...positionals.filter((name) => !SUITES.includes(name)), ...Object.keys(values).filter((flag) => flag !== "quick")];
  if (unknown.length > 0) throw new Failure(`Usage: npm run bench -- [${SUITES.join("] [")}] [--quick]`);
  if (process.platform !== "linux") throw new Failure("The benchmarks read CPU time from /proc, which needs Linux.");
  if (!outputOf("sh", ["-c", "command -v wrk"])) {
    throw new Failure("The benchmarks need the load generator wrk. Install it with `apt install wrk`, or see https://github.com/wg/wrk.");
  }
  if (process.env.LINKFORGE_BUILD === "dev") console.log("This is an unoptimised build: its figures mean nothing.");

  console.log(`${cpus().length} × ${cpus()[0]?.model}, ${outputOf("workerd", ["--version"])}`);
  console.log(IN_MEMORY ? "Storage is in memory." : "Storage is on disk, whose speed weighs on every Worker that writes.");
  for (const name of positionals.length > 0 ? positionals : SUITES) {
    /** @type {{ default: (settings: Settings) => Promise<void> }} */
    const suite = await import(`./suites/${name}.mjs`);
    await suite.default({ quick: Boolean(values.quick) });
  }
  process.exit(summarise() ? 0 : 1);
} catch (error) {
  console.error(error instanceof Failure ? error.message : error);
  process.exit(1);
}
