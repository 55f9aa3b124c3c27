import { basename, dirname, join, resolve } from "node:path";
import { EXIT } from "../../engine/stops.ts";
import { findProject, projectAt } from "../../store/project.ts";
import { readRegistry } from "../../store/registry.ts";
import { loadTrack, routingOf } from "../../store/track.ts";
import { atPlace } from "../../system/errors.ts";
import { foldersUpFrom, isFile } from "../../system/files.ts";
import { counted } from "../../system/text.ts";
import { readPlan } from "../../workflows/build/plan.ts";
import { type PlanContext, verifyPlan } from "../../workflows/build/plan-rules.ts";
import { type CommonOptions, printWarnings } from "../context.ts";
import { printJson, printResult } from "../output/print.ts";

const NOT_SOUND = 1;

export async function planVerify(options: CommonOptions, name: string): Promise<number> {
  const start = resolve(options.directory ?? ".");
  const path = resolve(start, name);
  const { value: plan, file, warnings } = readPlan(path, name);
  printWarnings(warnings);
  const violations = verifyPlan(
    plan,
    await surroundings(start, options.track ?? basename(dirname(path))),
  ).map(({ path: key, ...violation }) => ({ ...violation, ...file.placeOf(key) }));

  if (options.json) printJson({ sound: violations.length === 0, violations });
  else if (violations.length === 0) {
    printResult(`${name} is sound: ${counted(plan.steps.length, "step")}.`, "good");
  } else {
    for (const each of violations) {
      printResult(
        atPlace(`${each.step ? `step ${each.step}: ` : ""}${each.message} [${each.rule}]`, each),
      );
    }
  }
  return violations.length === 0 ? EXIT.ok : NOT_SOUND;
}

/** The plan's folders and protected files. Outside a trackloop project, no file is protected. */
async function surroundings(start: string, trackId: string): Promise<PlanContext> {
  const isProject = foldersUpFrom(start).some((folder) => isFile(join(folder, "tracks.yaml")));
  const project = await (isProject ? findProject(start) : projectAt(start));
  const place = { root: project.root, top: project.repository?.top ?? project.root };
  if (!isProject) return { ...place, protect: [] };
  const registry = readRegistry(project);
  const { settings } = registry.ids.includes(trackId)
    ? loadTrack(registry, trackId)
    : routingOf(registry, {});
  return { ...place, protect: settings.protect };
}
