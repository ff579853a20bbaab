// Prints figures as Markdown, and keeps score of the targets.

/** @type {string[]} */
const missed = [];

/** @param {string} title */
export function heading(title) {
  console.log(`\n## ${title}`);
}

/** @param {number} value Three significant digits, or the whole number. */
export function figure(value) {
  return value.toLocaleString("en", value < 1000 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
}

/** @param {Record<string, string | number>[]} rows The first row's keys are the columns. */
export function table(rows) {
  const cells = rows.map((row) => Object.values(row).map((cell) => (typeof cell === "number" ? figure(cell) : cell)));
  const columns = Object.keys(rows[0]);
  const widths = columns.map((column, index) => Math.max(column.length, ...cells.map((row) => row[index].length)));
  /** @param {string[]} row */
  const line = (row) => `| ${row.map((cell, index) => cell[index ? "padStart" : "padEnd"](widths[index])).join(" | ")} |`;
  console.log(["", ...[columns, widths.map((width) => "-".repeat(width)), ...cells].map(line), ""].join("\n"));
}

/**
 * @param {string} what
 * @param {number} ratio
 * @param {{ atLeast: number } | { atMost: number }} bound
 */
export function target(what, ratio, bound) {
  const [holds, wanted] =
    "atLeast" in bound ? [ratio >= bound.atLeast, `at least ${bound.atLeast}`] : [ratio <= bound.atMost, `at most ${bound.atMost}`];
  const line = `- ${what}: ${figure(ratio)} (${wanted}) ${holds ? "holds" : "MISSED"}`;
  console.log(line);
  if (!holds) missed.push(line);
}

/** Says whether every target held. */
export function summarise() {
  console.log(missed.length > 0 ? `\nMissed:\n${missed.join("\n")}` : "\nEvery target holds.");
  return missed.length === 0;
}
