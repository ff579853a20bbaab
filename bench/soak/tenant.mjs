// One tenant's traffic: visits, edits, imports and queries, each checked as it is answered.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { ADMIN_TOKEN } from "../../tests/workerd/runtime.mjs";
import { VISITORS, zipf } from "../visitors.mjs";
import { CAPPED, KINDS, Link, PLAIN } from "./links.mjs";

const FIRST_LINKS = 400;
/** Each later file changes every link of the first, and adds some of its own. */
const [UPDATED_ROWS, NEW_ROWS] = [200, 25];
const POLL_MILLIS = 200;
const BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";
/** Below the product's limit. */
const MOST_SLUGS = 5;

const popular = zipf(FIRST_LINKS);
const isPerson = (/** @type {Record<string, string>} */ visitor) => visitor["User-Agent"].startsWith("Mozilla");
/** Spreads a count over a list, out of step with the other choices made from that count. */
const pick = /** @type {<T>(list: T[], turn: number) => T} */ (list, turn) => list[(Math.imul(turn, 0x9e3779b1) >>> 8) % list.length];

export class Tenant {
  key = "";
  botClicks = 0;
  /** @type {Link[]} Every link that has been acknowledged. */
  links = [];
  /** @type {Link[]} Those that the API made, and edits. */
  edited = [];
  /** @type {Link[]} Those that every import changes. */
  reimported = [];

  /**
   * @param {import("./instance.mjs").Instance} instance
   * @param {string} name
   */
  constructor(instance, name) {
    this.instance = instance;
    this.name = name;
  }

  /**
   * The text of an answer that has to be a success.
   * @param {string} method
   * @param {string} path
   * @param {string} [body]
   * @param {Record<string, string>} headers
   */
  async call(method, path, body, headers = { Authorization: `Bearer ${this.key}` }) {
    const answer = await this.instance.send(method, path, headers, body);
    assert(answer.status < 300, `${method} ${path}: ${answer.status} ${answer.body}`);
    return answer.body;
  }

  /** @type {(method: string, path: string, body?: object, headers?: Record<string, string>) => Promise<any>} */
  api = async (method, path, body, headers) => JSON.parse((await this.call(method, path, JSON.stringify(body), headers)) || "null");

  async setUp() {
    const operator = { Authorization: `Bearer ${ADMIN_TOKEN}` };
    const { id } = await this.api("POST", "/v1/tenants", { name: this.name }, operator);
    this.key = (await this.api("POST", "/v1/keys", { name: "Soak", scopes: ["admin"] }, { ...operator, "X-Tenant": id })).key;
    const links = Array.from({ length: FIRST_LINKS }, (_, index) => new Link(`${this.name}-${index}`, KINDS[index % KINDS.length]));
    const { results } = await this.api("POST", "/v1/links/bulk", { create: links.map(fieldsOf) });
    links.forEach((link, index) => this.adopt(link, results[index].link.id));
  }

  /** @type {(link: Link, id: string) => void} */
  adopt(link, id) {
    link.id = id;
    this.links.push(link);
    this.edited.push(link);
  }

  /** @param {number} turn */
  async visit(turn) {
    const link = turn % 5 === 0 ? pick(this.links, turn) : this.links[popular(turn)];
    const { headers } = VISITORS[turn % VISITORS.length];
    const visitor = link.kind === CAPPED && !isPerson(headers) ? { ...headers, "User-Agent": BROWSER } : headers;
    const [path, since] = [`/${pick(link.slugs, turn)}${link.kind.tail ?? ""}`, link.acknowledged];
    const { status, location } = await this.instance.send("GET", path, visitor);
    if (status === 302 && isPerson(visitor)) link.clicks += 1;
    else if (status === 302) this.botClicks += 1;

    const allowed = link.urls.slice(since).flatMap((url) => (url ? link.kind.locations(url, visitor).map((to) => `302 ${to}`) : "410"));
    const got = [status, location].join(" ").trim();
    assert(allowed.includes(got), `${path} gave ${got}, and not ${allowed.join(" or ")}`);
  }

  /** @param {number} turn */
  async miss(turn) {
    const { status } = await this.instance.send("GET", `/${this.name}-missing-${turn % 100}`, pick(VISITORS, turn).headers);
    assert.equal(status, 404);
  }

  /** @param {number} turn */
  async create(turn) {
    const link = new Link(`${this.name}-new-${turn}`, KINDS[turn % KINDS.length]);
    this.adopt(link, (await this.api("POST", "/v1/links", fieldsOf(link))).id);
  }

  /** @param {number} turn Half of the edits are of popular links, so that visits cross with them. */
  async edit(turn) {
    const link = turn % 2 === 0 ? pick(this.edited, turn) : this.edited[popular(turn)];
    const [path, url] = [`/v1/links/${link.id}`, link.nextUrl];
    if (link.isBusy) return;
    if (link.url === null) {
      await link.change(link.urls[link.acknowledged - 1], () => this.api("POST", `${path}/restore`, {}));
    } else if (turn % 19 === 0) {
      await link.change(null, () => this.api("DELETE", path));
    } else if (turn % 13 === 0 && link.slugs.length < MOST_SLUGS) {
      const slug = `${link.slugs[0]}-as-${link.slugs.length}`;
      await link.change(link.url, () => this.api("PATCH", path, { slug }));
      link.slugs.push(slug);
    } else {
      await link.change(url, () => this.api("PATCH", path, { ...link.kind.fields(url), tags: [`team-${turn % 10}`] }));
    }
  }

  /** @param {number} turn */
  async import(turn) {
    const updated = [...this.reimported];
    assert(!updated.some((link) => link.isBusy), "the last import has not ended");
    const length = updated.length > 0 ? NEW_ROWS : UPDATED_ROWS;
    const added = Array.from({ length }, (_, row) => new Link(`${this.name}-file-${turn}-${row}`, PLAIN));
    const rows = [...updated.map((link) => [link.slugs[0], link.nextUrl]), ...added.map((link) => [link.slugs[0], link.url])];
    const ended = this.runImport(`slug,url\n${rows.join("\n")}\n`);
    await Promise.all([ended, ...updated.map((link) => link.change(link.nextUrl, () => ended))]);
    const job = await ended;
    assert.deepEqual([job.status, job.created, job.updated, job.total], ["done", added.length, updated.length, rows.length]);
    this.links.push(...added);
    if (updated.length === 0) this.reimported = added;
  }

  /** @param {string} file */
  async runImport(file) {
    let job = JSON.parse(await this.call("POST", "/v1/imports?on_conflict=update", file));
    while (job.status === "running") job = await sleep(POLL_MILLIS).then(() => this.api("GET", `/v1/imports/${job.id}`));
    return job;
  }

  /** @param {number} turn */
  async query(turn) {
    const { id, slugs } = pick(this.edited, turn);
    const paths = [
      "/v1/stats",
      "/v1/links?limit=50",
      `/v1/stats?link_id=${id}&interval=hour&tz=Europe/Berlin&from=${new Date(Date.now() - 86_400_000).toISOString()}`,
      `/v1/links?q=${slugs[0]}`,
      "/v1/clicks?limit=50",
      `/v1/links/${id}/history`,
      `/v1/stats?tag=team-${turn % 10}&country=DE`,
      `/v1/links/${id}/qr`,
      "/v1/tags",
      `/v1/export?format=csv&tag=team-${turn % 10}`,
      `/v1/clicks/export?link_id=${id}`,
    ];
    await this.call("GET", paths[turn % paths.length]);
  }

  /** Once all is quiet: the tenant has these links and no others, each with its destination and its clicks. */
  async audit() {
    const stored = [];
    for (const only of ["", "&status=deleted"]) {
      for (let cursor = ""; cursor !== null; ) {
        const page = await this.api("GET", `/v1/links?limit=1000${only}&cursor=${encodeURIComponent(cursor)}`);
        stored.push(...page.data);
        cursor = page.next_cursor;
      }
    }
    assert.deepEqual(
      stored.map(({ slug, status, url, clicks }) => `${slug} ${status === "deleted" ? null : url} ${clicks}`).sort(),
      this.links.map(({ slugs, url, clicks }) => `${slugs.at(-1)} ${url} ${clicks}`).sort(),
    );
    const sum = (/** @type {{ clicks: number }[]} */ list) => list.reduce((total, { clicks }) => total + clicks, 0);
    const { clicks, series, bot_clicks: bots } = await this.api("GET", "/v1/stats");
    assert.deepEqual([clicks, sum(series), bots], [sum(this.links), sum(this.links), this.botClicks]);
    assert.equal((await this.api("GET", "/v1/session")).tenant.link_count, this.links.filter(({ url }) => url).length);
    return { Tenant: this.name, links: stored.length, clicks, "bot clicks": bots };
  }
}

/** @param {Link} link */
function fieldsOf({ slugs: [slug], kind, urls: [url] }) {
  return { slug, tags: ["first"], ...kind.fields(String(url)) };
}
