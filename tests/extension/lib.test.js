import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as nextTask } from "node:timers/promises";
import { BoundedMap } from "../../extension/lib/bounded-map.js";
import { Emitter } from "../../extension/lib/emitter.js";
import { coalesced, createQueue } from "../../extension/lib/queue.js";

test("a queue runs one key's tasks in order, past a failure, while other keys go ahead", async () => {
  const [enqueue, log] = [createQueue(), []];
  const failed = enqueue(async () => {
    await nextTask();
    log.push("first");
    throw new Error("failed");
  }, "a");
  const rest = [enqueue(() => log.push("second"), "a"), enqueue(() => log.push("other"), "b")];
  await assert.rejects(failed, /failed/);
  await Promise.all(rest);
  assert.deepEqual(log, ["other", "first", "second"]);
});

test("calls during a coalesced run share the next, which sees their changes", async () => {
  const written = [];
  let state = 1;
  const save = coalesced(async () => {
    const seen = state;
    await nextTask();
    await nextTask();
    written.push(seen);
  });
  save();
  await nextTask();
  state = 2;
  const second = save();
  state = 3;
  save();
  await second;
  assert.deepEqual(written, [1, 3]);
});

test("a listener that throws is logged, and the next still runs", (t) => {
  const logged = t.mock.method(console, "error", () => {});
  const emitter = new Emitter();
  emitter.on(() => assert.fail("broken"));
  emitter.on((value) => value === 1);
  assert.deepEqual([emitter.emit(1), emitter.emit(2), logged.mock.callCount()], [true, false, 2]);
});

test("a wait ends at its event or its timeout, and leaves no listener", async () => {
  const emitter = new Emitter();
  const waits = [emitter.waitFor(60_000, (value) => value === 1), emitter.waitFor(0, (value) => value === 2)];
  emitter.emit(1);
  assert.deepEqual(await Promise.all(waits), [true, false]);
  assert.equal(emitter.hasListeners, false);
});

test("a full map drops the entry that was set longest ago", () => {
  const map = new BoundedMap(2);
  for (const key of ["a", "b", "a", "c"]) map.set(key, true);
  assert.deepEqual([...map.keys()], ["a", "c"]);
});
