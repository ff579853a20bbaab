// The least that a create can cost: the product's own storage calls, replayed under a new slug and
// number, with no checks and no logic.

/**
 * @typedef {object} Recording One create, as the product carried it out.
 * @property {string} slug
 * @property {string} id
 * @property {{ batch?: { sql: string, params: unknown[] }[], put?: [string, string, object] }[]} calls
 */

const ID_PREFIX = "lnk_";
/** @param {number} number */
const idOf = (number) => ID_PREFIX + number.toString(16).padStart(14, "0");
let lastNumber = 0;

/** @type {ExportedHandler<{ RECORDING: Recording, API_CALLS: RateLimit, DB: D1Database, LINKS: KVNamespace }>} */
export default {
  async fetch(request, { RECORDING: recorded, API_CALLS, DB, LINKS }, ctx) {
    /** @type {object} */
    const link = await request.json();
    const slug = crypto.randomUUID().slice(-12);
    const recordedNumber = parseInt(recorded.id.slice(ID_PREFIX.length), 16);
    const number = (lastNumber = Math.max(lastNumber + 1, (Date.now() - Date.UTC(2026)) * 4096));
    /** @param {string} text */
    const renamed = (text) =>
      text.replaceAll(recorded.slug, slug).replaceAll(recorded.id, idOf(number)).replaceAll(`${recordedNumber}`, `${number}`);
    /** @param {unknown} param */
    const renewed = (param) => (typeof param === "string" ? renamed(param) : param === recordedNumber ? number : param);

    await API_CALLS.limit({ key: "default" });
    const session = DB.withSession("first-primary");
    for (const { batch, put } of recorded.calls) {
      if (batch) await session.batch(batch.map(({ sql, params }) => session.prepare(sql).bind(...params.map(renewed))));
      if (put) ctx.waitUntil(LINKS.put(renamed(put[0]), put[1], put[2]));
    }
    return Response.json({ id: idOf(number), slug, ...link }, { status: 201 });
  },
};
