import { type Command, Option } from "commander";
import { EXPORT_FORMATS } from "../../learn/export/formats.ts";
import { someText, span, withBackgroundJobFlags } from "../flags.ts";
import { refusingWords } from "../usage.ts";
import { add } from "./add.ts";

const SCHEDULED = "run only in a registered project, and within its daily budget";

export function addLearning(program: Command): void {
  program.commandsGroup("Learn:");

  const discover = add(
    program,
    "discover",
    "find new tasks for a finished backlog",
    async () => (await import("../commands/discover.ts")).discoverTasks,
  ).option("--dry-run", "list the findings; call no agent, and write nothing");
  withBackgroundJobFlags(discover);

  addMemory(program.command("memory").description("show or edit what earlier runs have learned"));

  const skills = add(
    program,
    "skills",
    "show each skill's uses, and whether it helps",
    async () => (await import("../commands/skills.ts")).listSkills,
  );
  const learn = add(
    skills,
    "learn",
    "write skills for what keeps going wrong",
    async () => (await import("../commands/skills.ts")).learnSkills,
  )
    .option("--scheduled", SCHEDULED)
    .option("--dry-run", "list the topics; call no agent, and write nothing");
  withBackgroundJobFlags(learn);
  refusingWords(skills);

  add(
    program,
    "signals",
    "summarise the event log as training signals",
    async () => (await import("../commands/signals.ts")).signals,
  )
    .option("--since <time>", "how far back to read (default: 6h); 0h is everything", span)
    .option("--dry-run", "show the signals, and write nothing")
    .option("--verify", "exit 1 unless signals are made on schedule");
  add(
    program,
    "audit",
    "show where effort was wasted, with no model",
    async () => (await import("../commands/audit.ts")).audit,
  ).option("--since <time>", "how far back to read (default: 30d); 0h is everything", span);

  const radar = add(
    program,
    "radar",
    "turn outside news into a brief and proposed tasks",
    async () => (await import("../commands/radar.ts")).radar,
  )
    .option("--scheduled", SCHEDULED)
    .option("--dry-run", "list what is new; call no agent, and write nothing");
  withBackgroundJobFlags(radar);

  add(
    program,
    "export",
    "write verified work as chat JSONL",
    async () => (await import("../commands/export.ts")).exportTrajectories,
  )
    .addOption(
      new Option("--format <name>", "accepted work, or pairs of accepted and refused work")
        .choices(EXPORT_FORMATS)
        .default("sft"),
    )
    .option("--out <file>", "write to this file, not to stdout", someText);
}

function addMemory(memory: Command): void {
  const load = () => import("../commands/memory.ts");

  add(memory, "add <text...>", "add an observation", async () => (await load()).memoryAdd).option(
    "--title <text>",
    "the title (default: the first sentence)",
    someText,
  );
  add(memory, "forget <id>", "remove an observation", async () => (await load()).memoryForget);
  add(
    memory,
    "list",
    "show all observations, the most trusted first",
    async () => (await load()).memoryList,
  );
  add(memory, "search <query...>", "find observations", async () => (await load()).memorySearch);
  add(
    memory,
    "inject <query...>",
    "show the hints that a prompt on this topic gets",
    async () => (await load()).memoryInject,
  );
  withBackgroundJobFlags(
    add(
      memory,
      "curate",
      "have a model draw lessons from a track's failures",
      async () => (await import("../commands/memory-curate.ts")).memoryCurate,
    ),
  );
  add(
    memory,
    "classify <text...>",
    "name the class of a failure's output; - reads stdin",
    async () => (await load()).memoryClassify,
  );
  add(
    memory,
    "breaker",
    "show whether memory helps or harms",
    async () => (await import("../commands/memory-breaker.ts")).memoryBreaker,
  ).option("--reset", "switch memory on again, and reset the counts");
}
