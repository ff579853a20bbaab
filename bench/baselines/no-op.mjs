// Baseline A: the least that any Worker can do.

export default {
  fetch: () => new Response(null, { status: 302, headers: { Location: "https://example.com/" } }),
};
