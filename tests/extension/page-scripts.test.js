// The page scripts' logic that needs no DOM.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { runInNewContext } from "node:vm";

/** Runs page scripts in one global scope, as a bundle does, and returns that scope. */
function load(files, globals) {
  const sources = files.map((file) => readFileSync(new URL(`../../extension/page/${file}.js`, import.meta.url)));
  runInNewContext(sources.join("\n"), globals);
  return globals;
}

const { keys, osKeys } = load(["input/keys", "input/os-keys"], { dom: { truncate: (text) => text } });

test("a key's name gives the event of a US keyboard", () => {
  const parsed = (name, modifiers = []) => {
    const { key, code, shiftKey, ctrlKey } = keys.parse(name, modifiers);
    return [key, code, !!shiftKey, !!ctrlKey];
  };
  assert.deepEqual(parsed("A"), ["A", "KeyA", true, false]);
  assert.deepEqual(parsed("Control+A"), ["a", "KeyA", false, true]);
  assert.deepEqual(parsed("1", ["shift"]), ["!", "Digit1", true, false]);
  assert.deepEqual(parsed("ctrl++"), ["+", "Equal", true, true]);
  assert.deepEqual(parsed("page down"), ["PageDown", "PageDown", false, false]);
  assert.throws(() => parsed("hello"), /Unknown key/);
  assert.throws(() => parsed("a", ["hyper"]), /Unknown modifier "hyper"/);
});

test("keys that would act outside the tab don't go to the operating system", () => {
  for (const name of ["ctrl+w", "cmd+q", "ctrl+t", "ctrl+n", "ctrl+Tab", "alt+ArrowLeft", "ctrl+shift+i", "F5"]) {
    assert.throws(() => osKeys.of(keys.parse(name, [])), /was not sent/, name);
  }
  assert.deepEqual({ ...osKeys.of(keys.parse("cmd+a", [])) }, { key: "a", shift: false, command: true });
});

/** The clock of a hidden agent's tab, with a page that counts its ticks and a background whose timers are run by hand. */
function hiddenTab({ isAgentsTab = true } = {}) {
  const window = new EventTarget();
  const page = { now: 1_000_000, frame: 0, timer: 0, sleeps: [] };
  for (const kind of ["frame", "timer"]) window.addEventListener(`tabwarden:${kind}`, () => page[kind]++);
  const sleep = (ms) => new Promise((resolve) => page.sleeps.push({ ms, resolve }));
  const { tabClock } = load(["gate/clock"], {
    Event,
    Date: { now: () => page.now },
    document: { hidden: true },
    animations: { advance: () => false },
    warden: { isAgentsTab: () => isAgentsTab, isBusy: () => false, sleep },
    addEventListener: window.addEventListener.bind(window),
    dispatchEvent: window.dispatchEvent.bind(window),
  });
  const want = (kind, detail) => window.dispatchEvent(new CustomEvent(`tabwarden:${kind}-wanted`, { detail }));
  return { tabClock, page, want, delays: () => page.sleeps.map(({ ms }) => ms) };
}

test("the clock runs only after a command, and never in a tab that the user has shared", () => {
  const [own, shared] = [hiddenTab(), hiddenTab({ isAgentsTab: false })];
  shared.tabClock.wake();
  for (const { page, want, delays } of [own, shared]) {
    want("frame");
    want("timer", 50);
    assert.deepEqual([page.frame, page.timer, delays()], [0, 0, []]);
  }
  own.tabClock.wake();
  assert.deepEqual([own.page.frame, own.page.timer], [1, 1]);
});

test("the clock keeps the earliest timer, and replaces one that was lost with the port", () => {
  const { tabClock, page, want, delays } = hiddenTab();
  tabClock.wake();
  assert.deepEqual(delays(), [250], "one more animation frame, at the slow pace");
  page.sleeps.length = 0;
  for (const ms of [500, 900, 100]) want("timer", ms);
  assert.deepEqual(delays(), [500, 100]);
  page.now += 5000;
  want("timer", 900);
  assert.deepEqual(delays(), [500, 100, 900]);
});

test("animation frames stop 30 seconds after a command, and timers after two minutes", () => {
  const { tabClock, page, want, delays } = hiddenTab();
  tabClock.wake();
  assert.deepEqual(delays(), [250], "one more animation frame, at the slow pace");
  page.sleeps.length = 0;
  page.now += 31_000;
  want("frame");
  want("timer", 50);
  assert.deepEqual(delays(), [50]);
  page.now += 90_000;
  want("timer", 20);
  assert.deepEqual(delays(), [50]);
});

test("a late copy of an earlier answer does not replace the answer to the next dialog", () => {
  let dialogs;
  const window = { confirm: Boolean, HTMLElement: {} };
  window[Symbol.for("tabwarden")] = {
    isFirst: () => true,
    windowsIn: (view) => [view],
    define: (_family, members) => (dialogs = members),
    on() {},
    sendMessage() {},
  };
  load(["main/dialogs"], { window, Event, MutationObserver: Object, dispatchEvent: () => false });
  dialogs.arm({ id: "second", accept: false, times: 1 });
  dialogs.carry({ id: "first", accept: true, times: 1 });
  assert.equal(window.confirm("Delete?"), false);
});
