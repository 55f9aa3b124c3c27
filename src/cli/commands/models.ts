import { keyOf } from "../../agents/routing/candidates.ts";
import { driftIn } from "../../agents/routing/front-matter.ts";
import { placementOf, tierCode } from "../../agents/routing/model-index.ts";
import { type CandidateStatus, routeOf } from "../../agents/routing/route.ts";
import { EXIT } from "../../engine/stops.ts";
import { chosenTrack } from "../../library/project.ts";
import { displayPath } from "../../store/project.ts";
import { readRegistry } from "../../store/registry.ts";
import { ROLES } from "../../store/settings/schema.ts";
import { overridesFolder } from "../../store/templates.ts";
import { routingOf } from "../../store/track.ts";
import { packageFile } from "../../system/package.ts";
import { type CommonOptions, projectToRead } from "../context.ts";
import { type RunOptions, settingsFrom } from "../flags.ts";
import { printJson, printResult, table } from "../output/print.ts";

const OUT_OF_DATE = 1;

export async function models(options: RunOptions): Promise<number> {
  const project = await projectToRead(options);
  const registry = readRegistry(project);
  const flags = settingsFrom(options);
  const track =
    registry.ids.length > 0 ? chosenTrack(project, options, flags) : routingOf(registry, flags);
  const routes = ROLES.map((role) => ({ role, ...placementOf(role), ...routeOf(track, role) }));

  if (options.json) {
    const plain = ({
      agent,
      model = null,
      why,
      skipped,
    }: Omit<CandidateStatus, "model"> & { model?: string | null | undefined }): object => ({
      agent: agent.name,
      model,
      why,
      skipped,
    });
    printJson({
      roles: routes.map(({ chosen, candidates, ...role }) => ({
        ...role,
        ...(chosen ? plain(chosen) : { agent: null, model: null }),
        candidates: candidates.map(plain),
      })),
    });
    return EXIT.ok;
  }
  const rows = routes.map(({ role, tier, chosen, candidates }) => {
    const passedOver = candidates
      .filter(({ skipped }) => skipped)
      .map((candidate) => `${keyOf(candidate)} is ${candidate.skipped}`);
    const why =
      [chosen?.why, ...passedOver].filter(Boolean).join("; ") || "no agent is set or installed";
    return [role, `${tier} (${tierCode(tier)})`, chosen ? keyOf(chosen) : "none", why];
  });
  printResult(table([["ROLE", "TIER", "CHOICE", "WHY"], ...rows]));
  return EXIT.ok;
}

/** Updates the model that each prompt override recommends, and in trackloop's own repository each shipped prompt's. */
export async function syncModels(options: CommonOptions & { check?: boolean }): Promise<number> {
  const project = await projectToRead(options);
  const folders = [
    overridesFolder(project),
    ...(packageFile() === project.root ? [packageFile("prompts")] : []),
  ];
  const drifts = folders.flatMap(driftIn);
  if (!options.check) for (const drift of drifts) drift.fix();

  const templates = drifts.map(({ file, found = null, wanted }) => ({
    file: displayPath(project, file),
    found,
    wanted,
  }));
  if (options.json) printJson({ templates, updated: !options.check });
  else if (drifts.length === 0) {
    printResult("Every template recommends the model that the index does.");
  } else {
    for (const { file, found, wanted } of templates) {
      printResult(
        `${file}: ${found ?? "no model"} ${options.check ? "should be" : "is now"} ${wanted}`,
      );
    }
    if (options.check) printResult("Fix them with `./loop models sync`.");
  }
  return options.check && drifts.length > 0 ? OUT_OF_DATE : EXIT.ok;
}
