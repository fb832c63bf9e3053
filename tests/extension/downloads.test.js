import assert from "node:assert/strict";
import { test } from "node:test";
import { attributeToAgent, keyOf, matchDownload } from "../../extension/background/features/downloads/attribution.js";
import { savedName, suggestedName } from "../../extension/background/features/downloads/file-names.js";

const FILE = "https://files.example/a%20b.csv";
const PAGE = "https://app.example";
const tab = { url: `${PAGE}/list`, isAgentInControl: true, isLoadAwaited: false };

function candidate(browserId, { isAgents = true, size, at = 0, url = FILE, ...rest } = {}) {
  return {
    browserId,
    tab: isAgents ? `tab ${browserId}` : undefined,
    key: keyOf(url),
    at,
    response: { header: () => size },
    ...rest,
  };
}

test("a file's sources are its redirects, its tab and the frame that asked", () => {
  const request = { urls: ["https://short.example/x", FILE], frameUrl: "https://ad.example/frame" };
  const sources = ["https://short.example", "https://files.example", PAGE, "https://ad.example"];
  assert.deepEqual(attributeToAgent(request, tab), { isAgentsUrl: false, sources });
});

test("the page is no source of a URL that the agent navigated to, unless the page asked for it", () => {
  const sent = { ...tab, wantedUrl: `${FILE}#top`, isAgentInControl: false };
  const request = { urls: [FILE], initiator: "moz-extension://id/" };
  assert.deepEqual(attributeToAgent(request, sent), { isAgentsUrl: true, sources: ["https://files.example"] });
  for (const initiator of [PAGE, "null"]) assert.equal(attributeToAgent({ urls: [FILE], initiator }, sent), undefined);
});

test("a URL from the address bar is the user's, unless a command is waiting for the load", () => {
  const request = { urls: [FILE], mayBeTyped: true };
  assert.equal(attributeToAgent(request, tab), undefined);
  assert.ok(attributeToAgent(request, { ...tab, isLoadAwaited: true }));
  assert.ok(attributeToAgent({ ...request, initiator: PAGE }, tab));
});

test("a download that fits both the user's tab and an agent's goes to neither", () => {
  const both = [candidate(1), candidate(2, { isAgents: false })];
  assert.deepEqual(matchDownload(both, FILE, 0), { ambiguous: both });
});

test("agents' downloads of one URL go in order, unless the first may never have started", () => {
  const [first, second, late] = [candidate(1), candidate(2, { at: 100 }), candidate(2, { at: 5000 })];
  assert.equal(matchDownload([first, second], FILE, 0).match, first);
  assert.deepEqual(matchDownload([first, late], FILE, 0), { ambiguous: [first, late] });
});

test("a response and a size tell candidates apart", () => {
  const users = candidate(2, { isAgents: false, size: "7" });
  assert.equal(matchDownload([candidate(1, { size: "5" }), users], FILE, 7).match, users);
  assert.equal(matchDownload([candidate(1, { response: undefined }), users], FILE, 0).match, users);
});

test("stale candidates and other URLs never match", () => {
  assert.deepEqual(matchDownload([candidate(1, { isStale: true }), candidate(1, { url: PAGE })], FILE, 0), {});
});

for (const [clues, name] of [
  [{}, "a b.csv"],
  [{ attribute: "link.csv" }, "link.csv"],
  [{ attribute: "link.csv", disposition: "attachment; filename=server.csv ; size=3" }, "server.csv"],
  [{ disposition: String.raw`attachment; filename="a \"b\"; c.csv"` }, 'a "b"; c.csv'],
  [{ disposition: "attachment; filename=e.csv; filename*=UTF-8''%C3%A9.csv" }, "é.csv"],
  [{ disposition: 'attachment; filename="100%.csv"' }, "100%.csv"],
  [{ url: `blob:${PAGE}/id` }, "download"],
  [{ attribute: `${"x".repeat(300)}.csv` }, `${"x".repeat(196)}.csv`],
]) {
  test(`a download is named ${name.slice(0, 20)}`, () => assert.equal(suggestedName({ url: FILE, ...clues }), name));
}

test("the number that a browser adds to a taken name is removed, and the site's own is kept", () => {
  assert.equal(savedName("/downloads/data (1).tar.gz", "data.tar.gz"), "data.tar.gz");
  assert.equal(savedName("C:\\Downloads\\data(2).csv", "data.csv"), "data.csv");
  assert.equal(savedName("/downloads/Q (4).csv", "Q (4).csv"), "Q (4).csv");
});
