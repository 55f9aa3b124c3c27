// Loads the dashboard's data from the daemon, or in a static report, from the page itself.

import { useEffect, useState } from "preact/hooks";
import type { Action } from "../actions.ts";
import {
  type PageData,
  type Problem,
  type Query,
  queryString,
  type Views,
} from "../views/types.ts";

export const PAGE: PageData = JSON.parse(document.getElementById("data")?.textContent ?? "");
export const IS_LIVE = PAGE.kind === "live";

/** The token, and the key of the project that is shown. */
const ACCESS = new URLSearchParams(location.search);
export const PROJECT_KEY = ACCESS.get("project") ?? "";

const UNREACHABLE: Problem = {
  error: "the daemon does not answer",
  remedy: "Start it with `./loop serve`, and open the URL that it prints.",
};
const LEFT_OUT: Problem = {
  error: "this is not in the report",
  remedy: "A report holds the latest records. `./loop log` and `./loop serve` show all of them.",
};
const ACTED = "trackloop-acted";

export function projectUrl(key: string): string {
  return `/?${new URLSearchParams({ token: ACCESS.get("token") ?? "", ...(key && { project: key }) })}`;
}

export function liveUrl(track: string): string {
  return `/api/live?${ACCESS}&${new URLSearchParams({ track })}`;
}

export function isProblem(answer: object): answer is Problem {
  return "error" in answer;
}

async function request<T>(url: string, options?: RequestInit): Promise<T | Problem> {
  try {
    return await (await fetch(url, options)).json();
  } catch {
    return UNREACHABLE;
  }
}

export async function act(action: Action): Promise<{ message: string } | Problem> {
  const reply = await request<{ message: string }>(`/api/action?${ACCESS}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(action),
  });
  dispatchEvent(new Event(ACTED));
  return reply;
}

export interface Loaded<T> {
  /** The last successful response. It is kept while later requests fail. */
  value?: T | undefined;
  problem?: Problem | undefined;
}

interface RefreshOptions {
  /** The view is fetched again when this changes. */
  version?: string;
  everyMs?: number;
}

/** Fetches a view, and fetches it again after each action. */
export function useView<Q extends Query>(
  query: Q,
  { version, everyMs }: RefreshOptions = {},
): Loaded<Views[Q["view"]]> {
  type Value = Views[Q["view"]];
  const key = queryString(query);
  const [fetched, setFetched] = useState<Loaded<Value> & { key: string }>();

  useEffect(() => {
    if (!IS_LIVE) return undefined;
    let latest = 0;
    let isLoading = false;
    const load = async (): Promise<void> => {
      const requestId = ++latest;
      isLoading = true;
      const answer = await request<Value>(`/api/view?${ACCESS}&${key}`);
      if (requestId !== latest) return;
      isLoading = false;
      setFetched((old) =>
        isProblem(answer)
          ? { key, problem: answer, value: (old?.key === key ? old : embedded<Value>(key)).value }
          : { key, value: answer },
      );
    };
    const poll = (): unknown => document.hidden || isLoading || load();

    if (!(key in PAGE.answers)) load();
    const polling = everyMs && setInterval(poll, everyMs);
    addEventListener(ACTED, load);
    return () => {
      latest++;
      clearInterval(polling);
      removeEventListener(ACTED, load);
    };
  }, [key, version, everyMs]);

  return fetched?.key === key ? fetched : embedded(key);
}

function embedded<T>(key: string): Loaded<T> {
  const answer = PAGE.answers[key];
  if (!answer) return IS_LIVE ? {} : { problem: LEFT_OUT };
  return isProblem(answer) ? { problem: answer } : { value: answer as T };
}
