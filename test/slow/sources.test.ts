import assert from "node:assert/strict";
import { beforeEach, describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { tokenFor } from "../../src/learn/finders/clients/addresses.ts";
import { runFinders } from "../../src/learn/finders/finder.ts";
import { radarFinders, SOURCES } from "../../src/learn/finders/sources.ts";
import { findProject } from "../../src/store/project.ts";
import { clock } from "../../src/system/clock.ts";
import { MANUAL_TIMEOUT, TIMES_OUT, useManualTimeout } from "../support/manual-timeout.ts";
import { project } from "../support/sandbox.ts";
import { atom, flood, rss, rssItem, searchTheWeb, startService } from "../support/services.ts";
import { reply } from "../support/verdicts.ts";

const START = Date.parse("2026-03-10T12:00:00Z");
const SINCE = Date.parse("2026-03-01T00:00:00Z");
const DATE = "2026-03-09T08:00:00Z";
const CHANNEL = "UC0123456789abcdefghijkl";

let now = START;
clock.now = () => now;
clock.sleep = async (ms) => {
  now += ms;
};
beforeEach(() => {
  now = START;
});
// No test may see the machine's real token.
process.env.GITHUB_TOKEN = "dummy-for-github-alone";

function run(finders, discovery, more) {
  const { signal } = new AbortController();
  const search = { project: { root: "/" }, settings: { discovery }, topics: ["job queue"], signal };
  return runFinders(finders, { ...search, ...more });
}
const radar = (source) => run(radarFinders(source, SINCE).slice(-1)).then(([report]) => report);
const discover = (name, discovery, more) =>
  run(
    SOURCES.filter((source) => source.name === name),
    discovery,
    more,
  ).then(([report]) => report);
const titles = ({ finds }) => finds.map(({ title }) => title);

const pageParameter = (url) => Number(url.searchParams.get("page") ?? 1) - 1;
const following = (url) => `${url.origin}${url.pathname}?page=${pageParameter(url) + 2}`;
const onGitHub = (wrap) => ({
  pageOf: pageParameter,
  page: (names, url, hasMore) => ({
    headers: hasMore
      ? { link: `<${url.origin}/last>; rel="last", <${following(url)}>; rel="next"` }
      : {},
    body: JSON.stringify(wrap(names)),
  }),
  limit: () => ({
    status: 403,
    headers: { "x-ratelimit-remaining": "0", "x-ratelimit-reset": String(START / 1000 + 40) },
  }),
});
const retryAfter = (status) => () => ({ status, headers: { "retry-after": "40" } });
const page = (name) => `https://example.com/${name}`;

const CLIENTS = {
  "rising repositories": {
    ...onGitHub((names) => ({
      total_count: 3,
      incomplete_results: false,
      items: names.map((name) => ({ full_name: name, html_url: page(name), description: null })),
    })),
    read: (source) => radar({ type: "github", ...source }),
    asks: "/search/repositories?q=job queue created:>=2026-03-01 stars:>=5&sort=stars&order=desc&per_page=20",
  },
  releases: {
    ...onGitHub((names) =>
      names.flatMap((name) => [
        { tag_name: name, name: null, html_url: page(name), published_at: DATE },
        { tag_name: "draft", html_url: page("draft"), draft: true, published_at: null },
        { tag_name: "old", html_url: page("old"), published_at: "2020-01-01T00:00:00Z" },
      ]),
    ),
    read: (source) => radar({ type: "github", repos: ["o/r"], ...source }),
    asks: "/repos/o/r/releases?per_page=20",
    prefix: "o/r ",
  },
  issues: {
    ...onGitHub((names) =>
      names.flatMap((title) => [
        { title, html_url: page(title), body: null, labels: [{ name: "bug" }] },
        { title: "a pull request", html_url: page("pull"), pull_request: {} },
      ]),
    ),
    read: (source) =>
      discover("github issues", { github_issues: { repo: "o/r", labels: ["bug"], ...source } }),
    asks: "/repos/o/r/issues?state=open&sort=updated&labels=bug&per_page=20",
  },
  arXiv: {
    pageOf: (url) => Number(url.searchParams.get("start")) / 2,
    page: (names) =>
      atom(
        names.map(
          (name) =>
            `<entry><id>http://arxiv.org/abs/${name}v1</id><title>${name}</title><published>${DATE}</published></entry>`,
        ),
        "<opensearch:totalResults>3</opensearch:totalResults>",
      ),
    limit: retryAfter(503),
    read: (source) => radar({ type: "arxiv", ...source }),
    asks: '/api/query?search_query=all:"job queue"&sortBy=submittedDate&sortOrder=descending&max_results=20&start=0',
    gapMs: 3000,
  },
  "Hacker News": {
    pageOf: (url) => Number(url.searchParams.get("page")),
    page: (names) =>
      JSON.stringify({
        nbPages: 2,
        hits: names.map((title) => ({ objectID: title, title, url: null })),
      }),
    limit: retryAfter(429),
    read: (source) => radar({ type: "hackernews", ...source }),
    asks: `/api/v1/search?query=job queue&tags=story&numericFilters=created_at_i>${SINCE / 1000}&hitsPerPage=20&page=0`,
  },
  "an RSS feed": {
    pageOf: pageParameter,
    page: (names, url, hasMore) =>
      rss(
        names.map((name) => rssItem(name)),
        hasMore ? `<atom:link rel="next" href="${following(url)}"/>` : "",
      ),
    limit: () => ({
      status: 429,
      headers: { "retry-after": new Date(START + 40_000).toUTCString() },
    }),
    read: (source) => radar({ type: "feed", ...source, url: `${source.url}/news.xml` }),
    asks: "/news.xml",
  },
  "a video feed": {
    pageOf: pageParameter,
    page: (names, url, hasMore) =>
      atom(
        names.map((name) => `<entry><id>yt:video:${name}</id><title>${name}</title></entry>`),
        hasMore ? `<link rel="next" href="${following(url)}"/>` : "",
      ),
    limit: retryAfter(429),
    read: (source) => discover("video feeds", { video_feeds: { feeds: [CHANNEL], ...source } }),
    asks: `/feeds/videos.xml?channel_id=${CHANNEL}`,
  },
  "a README": {
    ...onGitHub((names) => ({
      html_url: page("README.md"),
      encoding: "base64",
      content: btoa(names.map((name) => `## ${name}\nIt does this.\n`).join("")),
    })),
    pageOf: undefined,
    read: (source) =>
      discover("reference repositories", { reference_repos: { repos: ["o/r"], ...source } }),
    asks: "/repos/o/r/readme",
    prefix: "o/r: ",
  },
};

for (const [name, client] of Object.entries(CLIENTS)) {
  const { pageOf, limit, read, asks, prefix = "", gapMs = 0 } = client;
  const pages = pageOf ? [["a", "b"], ["c"]] : [["a", "b", "c"]];
  const all = ["a", "b", "c"].map((title) => prefix + title);
  const healthy = (url) => {
    const at = pageOf?.(url) ?? 0;
    return client.page(pages[at], url, at + 1 < pages.length);
  };
  const against = async (t, answer, source) => {
    const { url, requests } = await startService(t, answer);
    return { ...(await read({ url, ...source })), requests };
  };

  describe(`the client for ${name}`, () => {
    test("asks as documented, reads each page, and sends no token", async (t) => {
      const report = await against(t, healthy);
      assert.deepEqual([report.status, titles(report)], ["done", all]);
      assert.ok(report.finds.every(({ isOutside }) => isOutside));
      const { pathname, search } = report.requests[0].url;
      assert.equal(pathname + decodeURIComponent(search.replaceAll("+", " ")), asks);
      assert.deepEqual(
        report.requests.map(({ headers }) => headers.authorization),
        pages.map(() => undefined),
      );
      assert.equal(now - START, gapMs);
    });

    test("waits out a rate limit, and gives up on one that lasts", async (t) => {
      const report = await against(t, (url) => (now < START + 40_000 ? limit() : healthy(url)));
      assert.deepEqual([titles(report), report.requests.length], [all, pages.length + 1]);

      const lasting = await against(t, () => ({ status: 429 }));
      assert.match(lasting.note, /still at its rate limit after 3 tries/);
      const long = await against(t, () => ({ status: 429, headers: { "retry-after": "3600" } }));
      assert.match(long.note, /rate limit for another 1h/);
      assert.equal(long.requests.length, 1);
    });

    test("stops at an empty page, though more are promised", async (t) => {
      const report = await against(t, (url) => client.page([], url, true));
      assert.deepEqual([report.status, report.finds, report.requests.length], ["done", [], 1]);
    });

    test("reports a malformed reply, and keeps the pages before it", async (t) => {
      const cut = (url) => (healthy(url).body ?? healthy(url)).slice(0, -12);
      for (const spoilt of [cut, () => "<html>Sign in</html>", () => '{"message":"hm"}']) {
        const report = await against(t, (url, _response, count) =>
          count < pages.length ? healthy(url) : spoilt(url),
        );
        assert.match(report.note, /malformed/);
        assert.deepEqual(titles(report), pageOf ? all.slice(0, 2) : []);
      }
    });

    test("gives up on a huge reply, and on a hang before or within the body", async (t) => {
      assert.match((await against(t, (_url, response) => flood(response))).note, /over 5 MiB/);
      for (const hang of [() => {}, (_url, response) => void response.write("{")]) {
        const { status, note } = await against(t, hang, { timeout: 100 });
        assert.equal(status, "skipped");
        assert.match(note, /did not answer within 0.1s/);
      }
    });
  });
}

test("a token follows no redirect and no next page to another host, and is never shown", async (t) => {
  process.env.FORGE_LOGIN = "dummy-for-the-forge";
  const issue = JSON.stringify([{ title: "it is dummy-for-the-forge", html_url: page(1) }]);
  const other = await startService(t, () => issue);
  const own = await startService(t, ({ pathname }) => {
    if (pathname.includes("/renamed/")) return { status: 301, headers: { location: "/moved/" } };
    if (pathname === "/moved/") return { status: 307, headers: { location: other.url } };
    return { headers: { link: `<${other.url}>; rel="next"` }, body: issue };
  });
  for (const repo of ["o/renamed", "o/paged"]) {
    const github_issues = { repo, url: own.url, token_env: "FORGE_LOGIN" };
    assert.deepEqual(titles(await discover("github issues", { github_issues })), [
      "it is [redacted]",
    ]);
  }
  const sent = ({ requests }) => requests.map(({ headers }) => headers.authorization);
  assert.deepEqual(sent(own), Array(3).fill("Bearer dummy-for-the-forge"));
  assert.deepEqual(sent(other), [undefined]);
});

test("GITHUB_TOKEN is for api.github.com alone, and no token travels unencrypted", () => {
  const api = "https://api.github.com";
  assert.deepEqual(tokenFor({}, api), { origin: api, value: "dummy-for-github-alone" });
  for (const url of ["https://api.github.com.example.com", "http://api.github.com"]) {
    assert.equal(tokenFor({ url }, api), undefined);
    assert.throws(() => tokenFor({ url, token_env: "GITHUB_TOKEN" }, api), /only to api.github/);
  }
  process.env.FEED_KEY = "dummy-for-the-feed";
  assert.throws(() => tokenFor({ token_env: "FEED_KEY" }, "http://example.com"), /unencrypted/);
  assert.throws(() => tokenFor({ token_env: "NO_SUCH_KEY" }, api), /NO_SUCH_KEY is not set/);
});

test("a reply that unpacks to a huge one, a redirect loop and arXiv's error feed are reported", async (t) => {
  const error =
    "<entry><id>http://arxiv.org/api/errors#q</id><title>Error</title><summary>bad query</summary></entry>";
  for (const [answer, note] of [
    [{ headers: { "content-encoding": "gzip" }, body: gzipSync(Buffer.alloc(6e6)) }, /over 5 MiB/],
    [{ status: 302, headers: { location: "/again" } }, /redirects more than 5 times/],
    [atom([error]), /refused the query: bad query/],
  ]) {
    const { url } = await startService(t, () => answer);
    assert.match((await radar({ type: "arxiv", url })).note, note);
  }
});

test("one repository that is gone does not hide the others, and a used-up quota is respected", async (t) => {
  const headers = {
    "x-ratelimit-remaining": "0",
    "x-ratelimit-reset": String(START / 1000 + 3000),
  };
  const { url, requests } = await startService(t, ({ pathname }) =>
    pathname.includes("gone")
      ? { status: 404 }
      : { headers, body: JSON.stringify([{ tag_name: "v1", html_url: page(1) }, null]) },
  );
  const report = await radar({ type: "github", url, repos: ["o/gone", "o/r", "o/late"] });
  assert.deepEqual([report.status, titles(report), requests.length], ["partial", ["o/r v1"], 2]);
  assert.match(report.note, /o\/gone.* answered 404.*o\/late.* rate limit for another 50m/);
});

test("feeds with entities, HTML, odd encodings and unsafe links are read correctly", async (t) => {
  const feeds = [
    [
      rss([
        "<item><title>R&amp;D: Vec&lt;T&gt; &#8212; 007</title><guid>https://example.com/a</guid><description>&lt;p&gt;One&amp;nbsp;two&lt;/p&gt;<br>three</description></item>",
      ]),
      ["R&D: Vec<T> — 007", "One two three", ["https://example.com/a"]],
    ],
    [
      atom([
        '<entry><title type="html">A &lt;b&gt;bold&lt;/b&gt; one</title><link rel="self" href="/self"/><link href="https://example.com/?a=1&amp;b=2"/><content type="xhtml"><div><p>Nested <em>text</em></p></div></content></entry>',
      ]),
      ["A bold one", "Nested text", ["https://example.com/?a=1&b=2"]],
    ],
    [
      atom([
        '<entry><title>Talk</title><link href="javascript:alert(1)"/><media:group><media:description>On queues</media:description></media:group></entry>',
      ]),
      ["Talk", "On queues", []],
    ],
    [
      {
        body: Buffer.from(
          "<rdf:RDF><channel/><item><title>Café</title><link>https://example.com/c</link></item></rdf:RDF>",
          "latin1",
        ),
      },
      ["Café", "", ["https://example.com/c"]],
    ],
    [
      '<!DOCTYPE rss [<!ENTITY a "expanded">]><rss><channel><item><title>&a;</title></item><item><title>Old</title><pubDate>Mon, 06 Jan 2020 10:00:00 GMT</pubDate></item></channel></rss>',
      ["&a;", "", []],
    ],
  ];
  for (const [body, expected] of feeds) {
    const { url } = await startService(t, () => body);
    const { finds } = await radar({ type: "feed", url });
    assert.deepEqual(
      finds.map(({ title, detail, where }) => [title, detail, where]),
      [expected],
    );
  }
});

test("with nothing set up, only the history is read, and it holds every reflection's loose ends", async (t) => {
  const p = project(t, {
    agent: `draft; printf '## Reflection\\nIt works. Part %s is hard-coded for now.\\n\\nSTATUS: CONTINUE\\n' $N`,
    meta: { max_iterations: 2 },
  });
  await p.loop(2);
  p.set({ parked: [{ task: "export", reason: "refused three times" }] });
  const fetch = t.mock.method(globalThis, "fetch", () => assert.fail("it used the network"));
  const [history, ...others] = await run(SOURCES, undefined, {
    project: await findProject(p.root),
  });

  assert.deepEqual(titles(history), [
    "Remove what keeps the task export from being done",
    "Part 2 is hard-coded for now.",
    "Part 1 is hard-coded for now.",
  ]);
  assert.ok(history.finds.every(({ isOutside }) => !isOutside));
  assert.equal(others.filter(({ note }) => /^set .*discovery\./.test(note)).length, 4);
  assert.equal(fetch.mock.callCount(), 0);
});

test("a reference folder gives its README's features, the closest first", async (t) => {
  const readme =
    "## Install\nnpm i\n## Themes\nColours.\n```sh\n# no heading\nrun\n```\n## Retries\nA job is tried again.\n";
  const p = project(t, { files: { "ref/Readme.md": readme }, git: false });
  const reference_repos = { repos: ["./missing", "./ref"] };
  const report = await discover("reference repositories", { reference_repos }, { project: p });
  assert.deepEqual(titles(report), ["./ref: Retries", "./ref: Themes"]);
  assert.match(report.note, /no README in \.\/missing/);
});

test("a search command gets its query as data, and may print JSON or text, fail, flood or hang", async (t) => {
  const command = `echo searching >&2; case $TRACKLOOP_QUERY in
    json) echo '{"results": [{"title": "J", "link": "https://example.com/j", "snippet": "s"}]}';;
    fails) echo 'no key' >&2; exit 3;;
    cut) echo '[{"title": "J';;
    huge) head -c 6000000 /dev/zero;;
    hangs) ${TIMES_OUT};;
    *) echo "$TRACKLOOP_QUERY https://example.com/t";;
  esac`;
  const p = project(t, {
    registry: { discovery: { web_search: { command, timeout: MANUAL_TIMEOUT } } },
  });
  useManualTimeout(p);
  const report = await searchTheWeb(p, "fails", "json", "cut", "huge", "hangs", "--x $(touch ran)");
  assert.deepEqual(titles(report), ["J", "x $(touch ran)"]);
  assert.match(report.note, /code 3: searching no key.*malformed.*over 5 MiB.*timed out/);
  assert.deepEqual([p.exists("ran"), p.calls()], [false, []]);
});

test("the scout searches in one call, which is over when the finders return, even if it hangs", async (t) => {
  const results = [
    { title: "Found", url: "https://example.com/f", summary: "s" },
    { title: "No page", url: "file:///notes", summary: "s" },
  ];
  const discovery = { web_search: { agent: true }, time_limit: "20m" };
  const p = project(t, { agent: reply({ results }), registry: { discovery } });
  assert.deepEqual(titles(await searchTheWeb(p, "first", "second")), ["Found"]);
  assert.deepEqual(p.calls(), ["scout"]);
  assert.match(p.prompt(1), /- first\n- second/);

  // Neither of these agents ever succeeds, so the limit is reached on any machine.
  p.write("tracks.yaml", p.read("tracks.yaml").replace("20m", "3s"));
  for (const agent of [
    "trap '' TERM; sleep 300",
    "echo 'API Error: 429 rate limit exceeded' >&2; exit 1",
  ]) {
    p.agent(agent);
    const { note, isOver } = await searchTheWeb(p, "first");
    assert.deepEqual([note, isOver], ["stopped at its limit of 3s", true]);
  }
});
