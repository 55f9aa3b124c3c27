import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { errorCode, InputError } from "../../system/errors.ts";
import { type RouteOptions, routes } from "./routes.ts";

export interface RunningServer {
  /** Includes the access token. */
  url: string;
  close(): Promise<void>;
}

const ADDRESS = "127.0.0.1";

/** Port 0 picks a free port. */
export async function startServer(
  options: RouteOptions & { port: number },
): Promise<RunningServer> {
  const token = randomBytes(24).toString("hex");
  const server = createServer(routes(options, token));
  const port = await listen(server, options.port);
  return {
    url: `http://${ADDRESS}:${port}/?token=${token}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

async function listen(server: Server, port: number): Promise<number> {
  try {
    await once(server.listen(port, ADDRESS), "listening");
    return (server.address() as AddressInfo).port;
  } catch (error) {
    const remedy = "Choose another with `--port N`; `--port 0` picks a free one.";
    if (errorCode(error) === "EADDRINUSE") {
      throw new InputError(`port ${port} is in use by another program`, remedy);
    }
    if (errorCode(error) === "EACCES") {
      throw new InputError(`this user may not listen on port ${port}`, remedy);
    }
    throw error;
  }
}
