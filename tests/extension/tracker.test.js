// The event sequences are those that each browser sends.
import assert from "node:assert/strict";
import { test } from "node:test";
import { LoadTracker } from "../../extension/background/loading/tracker.js";

const [A, B] = ["https://a.example/page", "https://b.example/"];
const top = (url, error) => ({ frameId: 0, url, error });

const QUIRKS = {
  describeLoadError: (error) => error ?? "no reason",
  isAbortedLoad: (error) => /abort/i.test(error),
  lateAccessMs: 0,
};
const errorPage = (url) => `about:neterror?u=${url}`;
const errorInUrl = (url) => (url.startsWith("about:") ? { url: url.split("?u=")[1], error: "error page" } : undefined);

function showing(url, quirks) {
  const load = new LoadTracker({ ...QUIRKS, ...quirks });
  load.onBeforeNavigate(top(url));
  load.onCommitted(top(url));
  return load;
}

test("a commit names its frame and origin", () => {
  const event = showing(A).onCommitted({ frameId: 3, url: B });
  assert.deepEqual(event, { type: "committed", frameId: 3, url: B, origin: "https://b.example" });
});

test("a failure lasts through its error page's commit, and ends with the next page's", () => {
  const load = showing(A);
  load.onBeforeNavigate(top(B));
  assert.deepEqual(load.onErrorOccurred(top(B, "refused")), { type: "failed", frameId: 0, url: B, error: "refused" });
  load.onCommitted(top(B));
  assert.equal(load.error, "refused");
  load.onCommitted(top(A));
  assert.equal(load.error, undefined);
});

test("where no error page commits, the failure lasts until the next load commits", () => {
  const load = showing(A);
  load.onErrorOccurred(top(B, "refused"));
  load.onBeforeNavigate(top(A));
  assert.equal(load.error, "refused");
  load.onCommitted(top(A));
  assert.equal(load.error, undefined);
});

test("an aborted load is reported, and leaves the page as it is", () => {
  const load = showing(A);
  assert.equal(load.onErrorOccurred(top(B, "net::ERR_ABORTED")).type, "failed");
  assert.equal(load.error, undefined);
});

test("a frame's events change nothing about the top page", () => {
  const load = showing(A);
  load.onErrorOccurred({ frameId: 3, url: B, error: "refused" });
  load.onErrorOccurred({ frameId: 3, url: B });
  assert.deepEqual([load.error, load.unexplainedEnd], [undefined, undefined]);

  load.onErrorOccurred(top(B, "refused"));
  load.onBeforeNavigate({ frameId: 3, url: A });
  load.onCommitted({ frameId: 3, url: A });
  load.onCommitted(top(B));
  assert.equal(load.error, "refused");
});

test("frames' URLs end with their page", () => {
  const load = showing(A);
  load.onCommitted({ frameId: 3, url: B });
  assert.equal(load.frameUrls.get(3), B);
  load.onCommitted(top(B));
  assert.deepEqual([...load.frameUrls], [[0, B]]);
});

test("Safari: an end without a reason counts as an abort, and is remembered until a commit", () => {
  const load = showing(A);
  assert.equal(load.onErrorOccurred(top(B)).error, "aborted");
  assert.deepEqual([load.error, load.unexplainedEnd], [undefined, { url: B, error: "no reason" }]);
  load.onCommitted(top(A));
  assert.equal(load.unexplainedEnd, undefined);
});

test("Safari: leaving an incomplete page ends no navigation, but a failed reload does", () => {
  assert.equal(showing(A).onErrorOccurred(top(A)), undefined);
  const complete = showing(A);
  complete.onCompleted(top(A));
  assert.equal(complete.onErrorOccurred(top(A)).type, "failed");
});

test("Safari: access may follow a commit or a finished load", (t) => {
  t.mock.method(Date, "now", () => 1000);
  const load = showing(A, { lateAccessMs: 500 });
  assert.equal(load.accessDueBy, 1500);
  t.mock.method(Date, "now", () => 2000);
  assert.deepEqual(load.onStatus("loading", B), { type: "loading", url: B });
  assert.equal(load.onStatus(undefined, B), undefined);
  assert.equal(load.accessDueBy, 1500);
  load.onStatus("complete", undefined);
  assert.equal(load.accessDueBy, 2500);
});

test("Firefox: an error page's URL reports a failure that no event did", () => {
  const load = showing(B, { errorInUrl });
  assert.equal(load.onDOMContentLoaded(top(errorPage(B)), B).type, "parsed");
  assert.equal(load.error, "error page");
});

test("Firefox: an error page that is parsed after the next page has committed is ignored", () => {
  const load = showing(A, { errorInUrl });
  load.onErrorOccurred(top(B, "refused"));
  load.onBeforeNavigate(top(A));
  load.onCommitted(top(A));
  load.onDOMContentLoaded(top(errorPage(B)), A);
  assert.equal(load.error, undefined);
});

test("a new tab may be closed for a download only between its response and its first page", () => {
  const load = Object.assign(new LoadTracker(QUIRKS), { isOpening: true });
  assert.equal(load.mayCloseForDownload, false);
  load.onResponse(A, 200);
  load.onCommitted(top("about:blank"));
  assert.equal(load.mayCloseForDownload, true);
  load.onCommitted(top(A));
  assert.equal(load.mayCloseForDownload, false);

  load.isOpening = false;
  load.onResponse(B, 200);
  assert.equal(load.mayCloseForDownload, false);
});
