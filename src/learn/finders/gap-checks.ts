import type { Finder } from "./finder.ts";
import { components } from "./gaps/components.ts";
import { dom } from "./gaps/dom.ts";
import { endpoints } from "./gaps/endpoints.ts";
import { images } from "./gaps/images.ts";
import { routes } from "./gaps/routes.ts";
import { stubs } from "./gaps/stubs.ts";
import { velocity } from "./gaps/velocity.ts";

/** Finders that compare the spec with the code and the running app. */
export const GAP_CHECKS: Finder[] = [routes, endpoints, components, images, stubs, velocity, dom];
