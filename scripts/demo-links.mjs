// The links of a made-up outdoor shop.

export const DOMAIN = "go.fernway.example";
export const DAY_MILLIS = 86_400_000;
const SHOP = "https://fernway.example";

/**
 * @typedef {object} DemoLink
 * @property {{ slug: string, url: string, variants?: { url: string, weight: number }[] } & Record<string, unknown>} link
 * @property {number} age In days.
 * @property {number} daily About how many clicks it gets in a day.
 */

/** @param {number} days */
const inDays = (days) => new Date(Date.now() + days * DAY_MILLIS).toISOString();

/** @type {[slug: string, title: string, url: string, tags: string[], age: number, daily: number, more?: object][]} */
const CAMPAIGNS = [
  [
    "trail-sale",
    "Trail sale",
    `${SHOP}/sale?utm_source=newsletter&utm_medium=email&utm_campaign=trail-sale`,
    ["sale", "email"],
    12,
    330,
    {
      variants: [
        { url: `${SHOP}/sale`, weight: 60 },
        { url: `${SHOP}/sale/editors-picks`, weight: 40 },
      ],
      card: {
        title: "Up to 40% off trail gear",
        description: "Tents, packs and shells, while they last.",
        image_url: `${SHOP}/img/sale.jpg`,
      },
    },
  ],
  ["launch", "Ridgeline 2 launch film", "https://video.example/watch/ridgeline-2", ["launch", "social"], 20, 210],
  [
    "preview",
    "Press kit, under embargo",
    "https://docs.example/fernway/press-kit",
    ["press"],
    21,
    6,
    { password: "demo" },
  ],
  [
    "get-the-app",
    "App download",
    `${SHOP}/app`,
    ["product"],
    75,
    150,
    {
      rules: [
        { when: { os: ["ios"] }, url: "https://apps.example/fernway" },
        { when: { os: ["android"] }, url: "https://play.example/store/fernway" },
        { when: { country: ["DE", "AT", "CH"], language: ["de"] }, url: `${SHOP}/de/app` },
      ],
    },
  ],
  [
    "webinar",
    "Live: winter layering",
    "https://events.example/fernway/layering",
    ["events", "email"],
    22,
    0,
    { starts_at: inDays(6) },
  ],
  [
    "guides/first-overnight",
    "Your first overnight hike",
    "https://journal.fernway.example/first-overnight",
    ["content"],
    64,
    70,
  ],
  [
    "podcast",
    "Off the Map, episode 41",
    "https://listen.example/off-the-map/41",
    ["content", "social", "partners"],
    30,
    45,
  ],
  [
    "early-bird",
    "Early-bird code",
    `${SHOP}/early-bird`,
    ["sale"],
    33,
    0,
    { max_clicks: 500, fallback_url: `${SHOP}/sale` },
  ],
  ["store-poster", "Shop window poster", `${SHOP}/stores?utm_source=poster`, ["print"], 70, 38],
  ["autumn", "Autumn catalogue", `${SHOP}/catalogue/autumn`, ["print"], 80, 0, { expires_at: inDays(-9) }],
  ["jobs", "We are hiring", "https://careers.example/fernway", ["company"], 84, 17],
  ["survey", "Customer survey", "https://forms.example/fernway/feedback", ["email"], 85, 0, { status: "disabled" }],
  ["hello", "Follow me", "https://example.com/", [], 86, 3, { domain: null }],
];

const GEAR = [
  "tent",
  "rain-shell",
  "daypack",
  "headlamp",
  "stove",
  "trail-shoes",
  "sleeping-bag",
  "water-filter",
  "poles",
  "fleece",
];
const RANGES = [
  "ridgeline",
  "cairn",
  "larch",
  "tarn",
  "scree",
  "fjell",
  "moss",
  "heather",
  "summit",
  "brook",
  "alder",
  "flint",
];

/** Oldest first. @type {DemoLink[]} */
export const LINKS = [
  ...RANGES.flatMap((range, row) =>
    GEAR.map((gear, column) => ({
      link: { domain: DOMAIN, slug: `${range}-${gear}`, url: `${SHOP}/products/${range}-${gear}`, tags: ["product"] },
      age: 300 - 10 * row - column,
      daily: (row + column) % 4,
    })),
  ),
  ...CAMPAIGNS.map(([slug, title, url, tags, age, daily, more]) => ({
    link: { domain: DOMAIN, slug, title, url, tags, ...more },
    age,
    daily,
  })),
].sort((a, b) => b.age - a.age);
