// Runs inside a sandbox that has a list of hosts: bridge.js SOCKET HOSTS COMMAND…
// Programs can only be told of a proxy on a port, so this joins a port to the proxy's socket file,
// and then starts the command. Each allowed port of the machine's own loopback is joined up too.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { constants } from "node:os";
import { loopbackPorts, proxyVariables } from "./hosts.ts";
import { splice } from "./splice.ts";

const [socketPath = "", list = "", program = "", ...args] = process.argv.slice(2);
const hosts = list.split(",");

async function listen(port: number, accept: (inner: Socket) => void): Promise<number> {
  const server = createServer({ allowHalfOpen: true }, accept).listen(port, "127.0.0.1");
  await once(server, "listening");
  return (server.address() as AddressInfo).port;
}

for (const port of loopbackPorts(hosts)) {
  await listen(port, (inner) => {
    inner.on("error", () => {});
    request({ socketPath, method: "CONNECT", path: `localhost:${port}` })
      .on("connect", ({ statusCode }, outer, head) => {
        if (statusCode !== 200) return void inner.destroy();
        inner.write(head);
        splice(inner, outer);
      })
      .on("error", () => inner.destroy())
      .end();
  });
}
const proxyPort = await listen(0, (inner) => splice(inner, connect(socketPath)));

const env = { ...process.env, ...proxyVariables(proxyPort, hosts) };
const command = spawn(program, args, { env, stdio: "inherit" });
process.on("SIGTERM", () => {}); // the command gets the signal too, and may need the network to finish
command.on("exit", (code, signal) =>
  process.exit(code ?? 128 + constants.signals[signal ?? "SIGKILL"]),
);
