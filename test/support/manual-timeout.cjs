// Preloaded into trackloop, so that a test decides when a timeout expires. A timer of exactly
// $MANUAL_TIMEOUT_MS fires when the file $OUT/time-is-up appears, however much time has passed.
const { existsSync, rmSync } = require("node:fs");

const realSetTimeout = globalThis.setTimeout;
const trigger = `${process.env.OUT}/time-is-up`;

globalThis.setTimeout = (callback, ms, ...args) => {
  if (ms !== Number(process.env.MANUAL_TIMEOUT_MS)) return realSetTimeout(callback, ms, ...args);

  const timer = setInterval(() => {
    if (!existsSync(trigger)) return;
    rmSync(trigger);
    clearInterval(timer);
    callback(...args);
  }, 20);
  return timer;
};
