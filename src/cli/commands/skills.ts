import { commitSkills, type SkillsCommit } from "../../engine/commit-skills.ts";
import { EXIT } from "../../engine/stops.ts";
import { type Authored, authorSkills, dueTopics } from "../../learn/skills/author.ts";
import { readSkills } from "../../learn/skills/skill.ts";
import type { RankedTopic } from "../../learn/skills/topics.ts";
import { judgedAttempts, type Tally, usageOf } from "../../learn/skills/usage.ts";
import { displayPath } from "../../store/project.ts";
import { readRegistry } from "../../store/registry.ts";
import { runBackgroundJobCommand } from "../background-job.ts";
import { type CommonOptions, printWarnings, projectToRead, projectToRun } from "../context.ts";
import type { RunOptions } from "../flags.ts";
import { printJson, printResult, table } from "../output/print.ts";
import { schedulable } from "../scheduled.ts";

export async function listSkills(options: CommonOptions): Promise<number> {
  const project = await projectToRead(options);
  const { skills, faults } = readSkills(project);
  const attempts = skills.length > 0 ? judgedAttempts(project) : [];
  const rows = skills.map((skill) => ({
    name: skill.name,
    description: skill.description,
    file: displayPath(project, skill.file),
    ...usageOf(skill, attempts),
  }));
  const rate = ({ attempts: all, failed }: Tally): string =>
    all > 0 ? `${Math.round((100 * failed) / all)}% (${failed} of ${all})` : "no attempts";

  printWarnings(faults);
  if (options.json) printJson({ skills: rows, skipped: faults });
  else if (rows.length === 0) {
    printResult("There is no skill yet. `./loop skills learn` writes them from what went wrong.");
  } else {
    printResult(
      table([
        ["SKILL", "USES", "FAILED BEFORE", "FAILED SINCE"],
        ...rows.map(({ name, uses, before, since }) => [
          name,
          String(uses),
          rate(before),
          rate(since),
        ]),
      ]),
    );
  }
  return EXIT.ok;
}

export const learnSkills = schedulable(writeSkills);

async function writeSkills(options: RunOptions): Promise<number> {
  const project = await projectToRun(options);
  const registry = readRegistry(project);
  const topics = await dueTopics(registry);
  printWarnings(readSkills(project).faults);
  if (options.dryRun) return printTopics(topics, options);

  const conclude = async (authored: Authored[]): Promise<void> => {
    const { warning, ...committed } = await commitSkills(registry);
    printWarnings(warning ? [warning] : []);
    if (options.json) printJson({ skills: authored, ...committed });
    else printAuthored(authored, committed);
  };
  if (topics.length === 0) {
    await conclude([]);
    return EXIT.ok;
  }
  return runBackgroundJobCommand(
    options,
    { project, name: "skills", title: "Learn skills", roles: ["skill-author"] },
    (tools) => authorSkills(tools, topics),
    conclude,
  );
}

function printTopics(topics: RankedTopic[], { json }: CommonOptions): number {
  if (json) {
    printJson({
      topics: topics.map(({ key, title, source, score, recurrence, evidence }) => ({
        key,
        title,
        source,
        score,
        recurrence,
        evidence,
      })),
    });
  } else if (topics.length === 0) printResult("Nothing calls for a skill.");
  else {
    printResult(
      table([
        ["SCORE", "FROM", "SEEN", "TOPIC"],
        ...topics.map(({ score, source, recurrence, title }) => [
          score.toFixed(1),
          source,
          String(recurrence),
          title,
        ]),
      ]),
    );
  }
  return EXIT.ok;
}

function printAuthored(authored: Authored[], { commit, pushed }: SkillsCommit): void {
  if (authored.length === 0) printResult("Nothing calls for a skill.");
  for (const { what, skill, topic, reason, restore_command } of authored) {
    printResult(skill ? `${what} ${skill}, for ${topic}` : `skipped ${topic}: ${reason}`);
    if (restore_command) {
      printResult(`  To bring the earlier version back: ${restore_command}`, "faint");
    }
  }
  if (commit) printResult(`Committed as ${commit.slice(0, 10)}${pushed ? ", and pushed" : ""}.`);
}
