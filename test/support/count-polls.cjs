// Preloaded into the daemon, which sleeps between two polls. Each sleep adds one byte to
// $OUT/polls-<pid>, so a test can wait for a whole poll before it asserts that nothing happened.
const { appendFileSync } = require("node:fs");
const timers = require("node:timers/promises");

const sleep = timers.setTimeout;

timers.setTimeout = (...args) => {
  appendFileSync(`${process.env.OUT}/polls-${process.pid}`, ".");
  return sleep(...args);
};
require("node:module").syncBuiltinESMExports();
