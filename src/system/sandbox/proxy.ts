// A sandbox with a list of hosts has no network, apart from this proxy, which trackloop runs outside.

import { once } from "node:events";
import { connect, createServer } from "node:net";
import { RequestError, Server } from "proxy-chain";
import { isAllowed, LOOPBACK } from "./hosts.ts";
import { splice } from "./splice.ts";

const FORBIDDEN = 403;

export interface RunningProxy {
  port: number;
  close(): Promise<void>;
}

/** It listens on a port of loopback, and on `socketFile` for a sandbox that has its own loopback. */
export async function startProxy(hosts: string[], socketFile: string): Promise<RunningProxy> {
  const usersProxy = process.env.https_proxy || process.env.HTTPS_PROXY;
  const proxy = new Server({
    host: "127.0.0.1",
    port: 0,
    prepareRequestFunction({ hostname, port }) {
      if (!isAllowed(hosts, hostname, port)) {
        throw new RequestError(`${hostname} is not listed under sandbox.network\n`, FORBIDDEN);
      }
      return { upstreamProxyUrl: LOOPBACK.includes(hostname) ? undefined : usersProxy };
    },
  });
  await proxy.listen();
  const relay = createServer((inner) => splice(inner, connect(proxy.port, "127.0.0.1")));
  await once(relay.listen(socketFile), "listening");
  return {
    port: proxy.port,
    close() {
      relay.close();
      return proxy.close(true);
    },
  };
}
