import { useLayoutEffect, useState } from "preact/hooks";
import { IS_LIVE, PAGE, PROJECT_KEY, projectUrl, useView } from "../api.ts";
import { href, type Route } from "../route.ts";
import { Pill, Time } from "./basics.tsx";

const PROJECTS_POLL_MS = 10_000;
const THEME_KEY = "trackloop-theme";

export function Header({ name, route }: { name: string | undefined; route: Route }) {
  const isLearning = route.learning !== undefined;
  const isOverview = !isLearning && route.track === undefined;
  return (
    <header class="top">
      <a class="brand" href={href({})}>
        trackloop
      </a>
      <span class="faint project-name">{name}</span>
      <nav class="pages" aria-label="Pages">
        <a href={href({})} aria-current={isOverview && "page"}>
          Overview
        </a>
        <a href={href({ learning: "" })} aria-current={isLearning && "page"}>
          Learning
        </a>
      </nav>
      <ThemeSwitch />
      {!IS_LIVE && (
        <span class="faint made-at">
          Read-only report of <Time at={PAGE.madeAt} />
        </span>
      )}
    </header>
  );
}

function ThemeSwitch() {
  const [theme, setTheme] = useState(() => withStorage((storage) => storage.getItem(THEME_KEY)));
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = theme ?? "";
  }, [theme]);

  const flip = (): void => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const other = (theme || system) === "dark" ? "light" : "dark";
    const chosen = other === system ? "" : other;
    setTheme(chosen);
    withStorage((storage) => storage.setItem(THEME_KEY, chosen));
  };
  return (
    <button type="button" class="theme" aria-label="Switch between light and dark" onClick={flip}>
      ◐
    </button>
  );
}

/** A report may be shown in a sandbox that has no storage. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

export function ProjectSwitch() {
  const { value: projects = [] } = useView({ view: "projects" }, { everyMs: PROJECTS_POLL_MS });
  if (projects.length < 2) return null;
  return (
    <nav class="projects" aria-label="Projects">
      {projects.map(({ key, name, root, troubles }) => (
        <a
          key={key}
          href={projectUrl(key)}
          title={root}
          aria-current={key === PROJECT_KEY && "true"}
        >
          {name} {troubles > 0 && <Pill tone="warn">{troubles} to look at</Pill>}
        </a>
      ))}
    </nav>
  );
}
