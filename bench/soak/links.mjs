// What the soak expects of each link: where it leads at each version, and how often it was clicked.

/** @typedef {Record<string, string>} Headers */
/**
 * @typedef {object} Kind
 * @property {(url: string) => object} fields Those of a link that leads to `url` or below it.
 * @property {(url: string, visitor: Headers) => string[]} locations Where this visitor may be sent.
 * @property {string} [tail] What a visit adds to the slug.
 */

/** @type {Kind} */
export const PLAIN = { fields: (url) => ({ url }), locations: (url) => [url] };

/** @type {Kind} Bots get a page instead, so only people visit it. */
export const CAPPED = { ...PLAIN, fields: (url) => ({ url, max_clicks: 1_000_000_000 }) };

/** @type {Kind[]} */
export const KINDS = [
  PLAIN,
  PLAIN,
  {
    fields: (url) => ({ url, rules: [{ when: { country: ["DE"] }, url: `${url}/de` }] }),
    locations: (url, visitor) => [visitor["MF-CF-Blob"].includes('"DE"') ? `${url}/de` : url],
  },
  PLAIN,
  {
    fields: (url) => ({ url, variants: ["a", "b"].map((arm) => ({ url: `${url}/${arm}`, weight: 1 })) }),
    locations: (url) => [`${url}/a`, `${url}/b`],
  },
  { fields: (url) => ({ url, forward_path: true }), locations: (url) => [`${url}/tail`], tail: "/tail" },
  PLAIN,
  CAPPED,
];

export class Link {
  /** Unknown for a link that an import made. */
  id = "";
  clicks = 0;
  /** While a change is under way, so that each link has one order of changes. */
  isBusy = false;
  /** Where it has led, oldest first; `null` while it was deleted. The last may not be acknowledged yet. */
  /** @type {(string | null)[]} */
  urls;
  /** The place in `urls` of the newest that is. */
  acknowledged = 0;

  /**
   * @param {string} slug
   * @param {Kind} kind
   */
  constructor(slug, kind) {
    this.slugs = [slug];
    this.kind = kind;
    this.urls = [`https://example.com/${slug}/0`];
  }

  get url() {
    return this.urls[this.acknowledged];
  }

  get nextUrl() {
    return `https://example.com/${this.slugs[0]}/${this.urls.length}`;
  }

  /**
   * Until `write` is acknowledged a visit may see the link before or after it, and from then on only after.
   * @param {string | null} url
   * @param {() => Promise<unknown>} write
   */
  async change(url, write) {
    this.isBusy = true;
    this.urls.push(url);
    await write();
    this.acknowledged = this.urls.length - 1;
    this.isBusy = false;
  }
}
