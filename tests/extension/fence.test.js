import assert from "node:assert/strict";
import { test } from "node:test";
import { policiesOf, strictPolicyOf } from "../../extension/background/features/fence/csp.js";
import { ruleSetOf } from "../../extension/background/features/fence/rule-set.js";
import { rulesOf } from "../../extension/background/features/fence/rules.js";
import { allows, strictestOf } from "../../extension/background/features/fence/tables.js";

const TYPES = ["main_frame", "script"];
const all = (reach, more) => ({ "http:*": reach, "https:*": reach, ...more });

const tableOf = (sites, origins = {}) => ({ sites, origins, digest: JSON.stringify(sites) });

const ALLOW_LIST = tableOf(
  {
    "*": all("closed"),
    "*.shop.example": all("closed", { "https:443": "open" }),
    "pay.shop.example": all("closed"),
    "cdn.example": all("assets"),
    "127.0.0.1": all("closed", { "http:8000": "open" }),
  },
  { "https://answered.example": "open", "https://api.example:8443": "assets" },
);
const DENY_LIST = tableOf(
  { "*": all("open"), "*.www.shop.example": all("closed"), "cdn.example": all("closed") },
  { "https://answered.example": "closed" },
);

/** For each URL, whether the allow list lets a page and a script through. */
const EXPECTED = {
  "https://shop.example/": [true, true],
  "https://www.shop.example/a?b": [true, true],
  "wss://www.shop.example/": [true, true],
  "http://shop.example/": [false, false],
  "https://shop.example:8443/": [false, false],
  "https://pay.shop.example/": [false, false],
  "https://a.pay.shop.example/": [true, true],
  "https://shop.example@other.example/": [false, false],
  "https://shop.example./": [false, false],
  "https://notshop.example/": [false, false],
  "https://cdn.example/": [false, true],
  "https://a.cdn.example/": [false, false],
  "http://127.0.0.1:8000/": [true, true],
  "http://127.0.0.1:8001/": [false, false],
  "https://answered.example/": [true, true],
  "https://user:word@answered.example/": [true, true],
  "https://a.answered.example/": [false, false],
  "https://api.example:8443/": [false, true],
  "https://api.example/": [false, false],
  "http://[::ffff:7f00:1]:8000/": [false, false],
};
const URLS = Object.keys(EXPECTED);

/** Matches as declarativeNetRequest does: the highest priority decides, and "allow" wins a tie. */
function passes(rules, url, type, tabId) {
  const host = new URL(url).hostname;
  const matching = rules.filter(
    ({
      condition: { regexFilter = "", urlFilter = "|", requestDomains, resourceTypes, tabIds, initiatorDomains },
      action,
    }) =>
      action.type !== "modifyHeaders" &&
      !initiatorDomains &&
      (tabIds?.includes(tabId) ?? true) &&
      `|${url}`.startsWith(urlFilter) &&
      resourceTypes.includes(type) &&
      new RegExp(regexFilter).test(url) &&
      (requestDomains?.some((domain) => host === domain || host.endsWith(`.${domain}`)) ?? true),
  );
  const highest = Math.max(...matching.map(({ priority }) => priority));
  return !matching.length || matching.some(({ priority, action }) => priority === highest && action.type === "allow");
}

const byTable = (sites, url) => [allows(sites, url, true), allows(sites, url, false)];
const byRules = (rules, url) => TYPES.map((type) => passes(rules, url, type));
const rulesFor = (table, rank = 0) => rulesOf([{ table, rank, key: 1 }], () => ({}), TYPES);

test("the closest host decides", () => {
  for (const url of URLS) assert.deepEqual(byTable(ALLOW_LIST, url), EXPECTED[url], url);
});

test("the browser's rules decide as the table does", () => {
  for (const sites of [ALLOW_LIST, DENY_LIST, strictestOf([ALLOW_LIST, DENY_LIST])])
    for (const url of URLS) assert.deepEqual(byRules(rulesFor(sites), url), byTable(sites, url), url);
});

test("the strictest of two tables lets through what both do", () => {
  for (const url of URLS) {
    const both = EXPECTED[url].map((passed, index) => passed && byTable(DENY_LIST, url)[index]);
    assert.deepEqual(byTable(strictestOf([ALLOW_LIST, DENY_LIST]), url), both, url);
  }
});

test("of two scopes that cover a request, the higher rank decides", () => {
  const rules = [...rulesFor(DENY_LIST, 1), ...rulesFor(ALLOW_LIST, 2)];
  for (const url of URLS) assert.deepEqual(byRules(rules, url), EXPECTED[url], url);
});

test("hosts with the same number of labels share their rules", () => {
  const withHosts = (count) =>
    Object.fromEntries(Array.from({ length: count }, (_, n) => [`h${n}.example`, all("open")]));
  const [few, many] = [1, 500].map((count) => rulesFor(tableOf({ "*": all("closed"), ...withHosts(count) })).length);
  assert.equal(many, few);
});

test("sockets may go where other requests may", () => {
  const sources = strictPolicyOf(ALLOW_LIST).match(/wss?:[^ ;]*/g);
  const ofRules = ["wss://*.shop.example:443", "wss://shop.example:443", "ws://cdn.example:*", "wss://cdn.example:*"];
  assert.deepEqual(sources, [...ofRules, "ws://127.0.0.1:8000", "wss://answered.example", "wss://api.example:8443"]);
});

test("a page can't widen its CSP by the URLs that it has used", () => {
  const used = ["https://used.example", "https://*", "https://a;img-src", "https://cdn.example"];
  const fence = { table: DENY_LIST, agentTable: tableOf({ "*": all("closed") }) };
  const { whole } = policiesOf([fence], { origins: ["https://shop.example"], used, scriptFolders: [] });
  assert.deepEqual(whole.match(/https:[^ ]*/g), ["https://shop.example", "https://used.example"]);
});

for (const coversWorkers of [true, false]) {
  test(`500 sessions with sites of their own fit in Chromium's limits, ${coversWorkers ? "strict" : "with code"}`, () => {
    const tabs = Array.from({ length: 500 }, (_, number) => {
      const origins = { [`https://s${number}.example`]: "open", [`https://sign-in.s${number}.example`]: "open" };
      const table = { ...ALLOW_LIST, origins };
      const fence = coversWorkers ? { table, coversWorkers } : { table: DENY_LIST, agentTable: table };
      const code = { origins: [`https://s${number}.example`], used: [], scriptFolders: [] };
      return { number, fences: [fence], hosts: [`s${number}.example`], code, popupSources: [] };
    });
    const rules = ruleSetOf(tabs, [], { types: TYPES, canCancel: false, extensionId: "id" });
    assert.ok(rules.length <= 5000, `${rules.length} rules`);
    assert.ok(rules.filter(({ condition }) => condition.regexFilter).length <= 1000);
    for (const number of [0, 499]) {
      const urls = [`s${number}`, `sign-in.s${number}`, `other.s${number}`, "s7"].map(
        (host) => `https://${host}.example/`,
      );
      assert.deepEqual(
        urls.map((url) => passes(rules, url, "main_frame", number)),
        [true, true, false, false],
      );
    }
  });
}
