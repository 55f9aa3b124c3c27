// Real servers from conda-forge, on loopback. `.ci/run` installs them, and names their folder.
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { findProgram } from "../../src/system/shell.ts";
import { until } from "./sandbox.ts";

export function findServer(name) {
  return findProgram(name, "/", process.env.TEST_SERVERS ?? process.env.PATH);
}

export function needsServer(name) {
  return { skip: !findServer(name) && `${name} is not installed` };
}

/** A port below the range from which `listen(0)` takes one, so that no other test gets it meanwhile. */
export async function freePort() {
  for (;;) {
    const port = randomInt(15_000, 32_000);
    const server = createServer().listen(port, "127.0.0.1");
    if (!(await once(server, "listening").catch(() => false))) continue;
    await once(server.close(), "close");
    return port;
  }
}

export function untilItAnswers(url) {
  return until(
    () =>
      fetch(url).then(
        ({ ok }) => ok,
        () => false,
      ),
    url,
  );
}

/** Serves until the test ends, and returns the address. */
export async function listen(t, answer) {
  const server = createServer(answer);
  server.keepAliveTimeout = 0; // or it could close a connection just as the client uses it again
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
