// The usual design for figures: a row for each click in a Durable Object, and SQL over the rows.

import { DurableObject } from "cloudflare:workers";

const DAY = 86_400_000;
const DIMENSIONS = ["link", "country", "city", "device", "os", "browser", "referrer", "utm_source", "qr", "variant"];
const COLUMNS = ["time", "visitor", "bot", ...DIMENSIONS];

export class Rows extends DurableObject {
  /**
   * A POST adds clicks. A GET answers what `/v1/stats` does, by the day in UTC.
   * @param {Request} request
   */
  async fetch(request) {
    const { sql } = this.ctx.storage;
    if (request.method === "POST") {
      sql.exec(`CREATE TABLE IF NOT EXISTS clicks (${COLUMNS})`);
      const values = COLUMNS.map((name) => `value ->> '${name}'`);
      sql.exec(`INSERT INTO clicks SELECT ${values} FROM json_each(?)`, await request.text());
      return Response.json(sql.databaseSize);
    }
    const query = new URL(request.url).searchParams;
    const filters = DIMENSIONS.filter((name) => query.has(name));
    const params = [...["from", "to"].map((end) => Date.parse(query.get(end) ?? "")), ...filters.map((name) => query.get(name))];
    const chosen = `FROM clicks WHERE time >= ? AND time < ? ${filters.map((name) => `AND ${name} = ?`).join(" ")}`;
    /** @type {(columns: string, rest?: string) => Record<string, SqlStorageValue>[]} */
    const select = (columns, rest = "") => sql.exec(`SELECT ${columns} ${chosen} ${rest}`, ...params).toArray();
    /** @param {string} name */
    const top = (name) => [name, select(`${name} AS value, count(*) AS clicks`, "AND NOT bot GROUP BY 1 ORDER BY 2 DESC LIMIT 10")];

    const days = select(`time / ${DAY} AS day, count(*) AS clicks, count(DISTINCT visitor) AS visitors`, "AND NOT bot GROUP BY 1");
    const [{ bots }] = select("count(*) AS bots", "AND bot");
    return Response.json({ days, bots, top: Object.fromEntries(DIMENSIONS.map(top)) });
  }
}

/** @type {ExportedHandler<{ ROWS: DurableObjectNamespace }>} */
export default { fetch: (request, env) => env.ROWS.getByName("default").fetch(request) };
