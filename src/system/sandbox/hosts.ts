// The entries of `sandbox.network`: a host, `*.` before a domain, and either with a `:port`.

export const HOST_ENTRY = /^(\*\.)?[\p{L}\p{N}_-]+(\.[\p{L}\p{N}_-]+)*(:\d{1,5})?$/u;

export const LOOPBACK = ["localhost", "127.0.0.1"];

function parts(entry: string): { host: string; port: number | undefined } {
  const [host = "", port] = entry.toLowerCase().split(":");
  return { host, port: port ? Number(port) : undefined };
}

export function isAllowed(entries: string[], hostname: string, port: number): boolean {
  const asked = hostname.toLowerCase();
  return entries.map(parts).some(({ host, port: only = port }) => {
    const isSame = host === asked || (LOOPBACK.includes(host) && LOOPBACK.includes(asked));
    return only === port && (host.startsWith("*.") ? asked.endsWith(host.slice(1)) : isSame);
  });
}

/** The ports of this machine that the entries name, such as that of a local model. */
export function loopbackPorts(entries: string[]): number[] {
  const local = entries.map(parts).filter(({ host }) => LOOPBACK.includes(host));
  return [...new Set(local.flatMap(({ port }) => port ?? []))];
}

/** The variables that send programs to the proxy. Loopback stays direct, for a check's own server. */
export function proxyVariables(port: number, entries: string[]): Record<string, string> {
  const url = `http://127.0.0.1:${port}`;
  const direct = entries.some((entry) => LOOPBACK.includes(entry)) ? [] : [...LOOPBACK, "::1"];
  const lower = { http_proxy: url, https_proxy: url, all_proxy: url, no_proxy: direct.join() };
  const upper = Object.entries(lower).map(([name, value]) => [name.toUpperCase(), value]);
  return { ...lower, ...Object.fromEntries(upper), NODE_USE_ENV_PROXY: "1" };
}
