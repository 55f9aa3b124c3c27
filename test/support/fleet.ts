// A bare remote, a Redis server of the test's own, and workers that share nothing else.
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { findTool, jsonLines, until } from "./sandbox.ts";

export const PASSWORD = "open-sesame-9";

export async function listening() {
  const server = createServer((socket) => socket.resume().on("error", () => {})).listen(
    0,
    "127.0.0.1",
  );
  await once(server, "listening");
  return server;
}

export async function fleet(p) {
  const probe = await listening();
  const { port } = probe.address();
  await once(probe.close(), "close");
  const remote = join(p.base, "remote.git");
  p.sh(`git clone -q --bare . ${remote} && git remote add origin ${remote}`);
  p.env.TRACKLOOP_QUEUE = `redis://:${PASSWORD}@127.0.0.1:${port}`;

  let redis;
  let workers = 0;
  const f = {
    port,
    remote,
    /** This Redis keeps nothing on disk, so a restart loses every job. */
    async startRedis() {
      const settings = { bind: "127.0.0.1", port, save: "", dir: p.tmp, requirepass: PASSWORD };
      const args = Object.entries(settings).flatMap(([key, value]) => [`--${key}`, `${value}`]);
      // If Redis changed its process title, the sandbox could not find it to end it.
      redis = p.spawn([findTool("redis-server"), ...args, "--set-proc-title", "no"], {
        cwd: p.tmp,
      });
      await until(() => redis.seen.stdout.includes("Ready to accept"), "Redis");
    },
    async killRedis() {
      redis.child.kill("SIGKILL");
      await redis.done;
    },
    /** Starts a worker. Its agents see the worker's number as $WORKER. */
    async worker(...flags) {
      const env = { WORKER: `${++workers}` };
      const argv = [p.env.LOOP, "worker", "--json", "--repo", remote, ...flags];
      const worker = p.spawn(argv, { env, cwd: p.tmp });
      const eventsOf = (type) =>
        jsonLines(worker.seen.stdout.replace(/[^\n]*$/, "")).filter((each) => each.type === type);
      const waitFor = (type) => until(() => eventsOf(type).length > 0, `"${type}" from a worker`);
      await waitFor("ready");
      return { ...worker, eventsOf, waitFor };
    },
    git: (line) => p.sh(`git -C ${remote} ${line}`),
  };
  await f.startRedis();
  return f;
}
