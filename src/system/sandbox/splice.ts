import type { Socket } from "node:net";

/** Passes the bytes of each connection on to the other, until either fails or both have ended. */
export function splice(one: Socket, other: Socket): void {
  one.on("error", () => other.destroy());
  other.on("error", () => one.destroy());
  one.pipe(other).pipe(one);
}
