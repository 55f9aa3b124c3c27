// The current page is kept in the URL's fragment, so that links also work in a static report.

import { useEffect, useState } from "preact/hooks";

export interface Route {
  learning?: string;
  track?: string;
  task?: string;
  record?: string;
}

export function href(route: Route): string {
  const given = Object.entries(route).filter(([, value]) => value !== undefined);
  return `#${new URLSearchParams(given)}`;
}

/** Links to the record if one is given, and otherwise to the track. */
export function trackHref(track: string, record?: string): string {
  return href({ track, record });
}

export function taskHref(track: string, task: string): string {
  return href({ track, task });
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const move = (): void => {
      setHash(location.hash);
      scrollTo(0, 0);
      document.querySelector("main")?.focus({ preventScroll: true });
    };
    if (location.hash !== hash) move();
    addEventListener("hashchange", move);
    return () => removeEventListener("hashchange", move);
  }, []);
  return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}
