import { type Diagnosis, examineProject, findings } from "../../engine/doctor.ts";
import { EXIT } from "../../engine/stops.ts";
import { interruptedExitCode } from "../../library/summary.ts";
import { unlessAborted } from "../../system/errors.ts";
import { type CommonOptions, projectToRead } from "../context.ts";
import { indented, printJson, printResult, type Tone } from "../output/print.ts";
import { abortOnSignals } from "../signals.ts";

const LOOKS: Record<Diagnosis["level"], [mark: string, tone: Tone]> = {
  ok: ["✓", "good"],
  warning: ["!", "warn"],
  error: ["✗", "bad"],
};

export async function doctor(options: CommonOptions & { live?: boolean }): Promise<number> {
  const { signal } = abortOnSignals();
  const found = await unlessAborted(
    signal,
    findings(async () => examineProject(await projectToRead(options), options, signal)),
  );
  if (!found) return interruptedExitCode(signal);
  const healthy = found.every(({ level }) => level !== "error");
  if (options.json) printJson({ healthy, findings: found });
  else for (const diagnosis of found) printDiagnosis(diagnosis);
  return healthy ? EXIT.ok : EXIT.badInput;
}

function printDiagnosis({ level, message, remedy }: Diagnosis): void {
  const [mark, tone] = LOOKS[level];
  printResult(`${mark} ${message}`, tone);
  if (remedy) printResult(indented(remedy));
}
