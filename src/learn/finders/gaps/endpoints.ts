import type { Finder } from "../finder.ts";
import { findUnserved } from "./evidence/served.ts";

/** API endpoints that the spec names, and that are missing or broken. */
export const endpoints: Finder = {
  name: "endpoints",
  targetMs: 15_000,
  limitMs: 90_000,
  find: (search) =>
    findUnserved(search, "endpoint", {
      missing: (endpoint) => `Implement ${endpoint}`,
      broken: (endpoint) => `Fix ${endpoint}`,
    }),
};
