// What comparable projects say that they do: one find for each section of a README.

import { join, resolve } from "node:path";
import * as z from "zod/mini";
import { LOCAL_FOLDER } from "../../../store/settings/sources.ts";
import { readAgentText } from "../../../store/track.ts";
import { listFolder } from "../../../system/files.ts";
import { termsIn } from "../../words.ts";
import { GitHub } from "../clients/github.ts";
import { fromEach, NETWORK_TIMES, plainText } from "../clients/replies.ts";
import type { Find, Finder } from "../finder.ts";

const MAX_SECTIONS = 10;
const BOILERPLATE =
  /^\W*(licen[cs]e|install|contribut|sponsor|acknowledg|credits|authors?\b|(table of )?contents|star history)/i;

const readmeSchema = z.object({ content: z.string(), html_url: z.string() });

interface Readme {
  text: string;
  where: string;
}

export const referenceRepos: Finder = {
  name: "reference repositories",
  ...NETWORK_TIMES,
  notSetUp: ({ settings }) =>
    settings.discovery?.reference_repos?.repos.length
      ? undefined
      : "set `discovery.reference_repos.repos`",
  find({ project, settings, topics, signal }) {
    const source = settings.discovery?.reference_repos ?? { repos: [] };
    const github = new GitHub(source, signal);
    return fromEach(source.repos, signal, async function* (repo) {
      const readme = LOCAL_FOLDER.test(repo)
        ? readmeInFolder(project.root, repo)
        : await readmeOnGitHub(github, repo);
      yield* closestTo(topics, sectionsOf(repo, readme));
    });
  },
};

function readmeInFolder(root: string, folder: string): Readme {
  const name = listFolder(resolve(root, folder)).find((each) => /^readme(\.\w+)?$/i.test(each));
  if (!name) throw new Error(`there is no README in ${folder}`);
  return { text: readAgentText(resolve(root, folder, name)), where: join(folder, name) };
}

async function readmeOnGitHub(github: GitHub, repo: string): Promise<Readme> {
  const { content, html_url } = await github.one(`repos/${repo}/readme`, readmeSchema);
  return { text: Buffer.from(content, "base64").toString(), where: html_url };
}

function sectionsOf(repo: string, { text, where }: Readme): Find[] {
  // Code blocks are removed, since a shell comment looks like a heading.
  const prose = text.replace(/^```[\s\S]*?^```/gm, "");
  return prose.split(/^(?=#{1,3} )/m).flatMap((section) => {
    const heading = /^#{1,3} (.*)/.exec(section);
    const title = plainText(heading?.[1] ?? "Overview");
    const detail = plainText(section.slice(heading?.[0].length));
    if (!detail || BOILERPLATE.test(title)) return [];
    return {
      key: `${where}#${title}`,
      title: `${repo}: ${title}`,
      detail,
      where: [where],
      isOutside: true,
    };
  });
}

function closestTo(topics: string[], sections: Find[]): Find[] {
  const wanted = new Set(termsIn(topics.join(" ")));
  const shared = ({ title, detail }: Find): number =>
    new Set(termsIn(`${title} ${detail}`).filter((term) => wanted.has(term))).size;
  return sections
    .map((section) => ({ section, closeness: shared(section) }))
    .sort((a, b) => b.closeness - a.closeness)
    .slice(0, MAX_SECTIONS)
    .map(({ section }) => section);
}
