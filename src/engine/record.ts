import { basename } from "node:path";
import { formatEstimate, sumSpend, totalTokens } from "../agents/usage.ts";
import type { Findings, Reversal, Section } from "../attempt/findings.ts";
import type { IterationResult } from "../attempt/workflow.ts";
import { besideRecord } from "../store/history.ts";
import type { CallEntry, Journal } from "../store/journal.ts";
import type { Transaction } from "../store/transaction.ts";
import { redact } from "../system/redact.ts";
import {
  bullets,
  fenced,
  KIB,
  MIB,
  oneLine,
  paragraphs,
  readClipped,
  sizeOf,
} from "../system/text.ts";
import { resultInWords } from "../verify/checks.ts";
import { describeChange } from "../workspace/change.ts";
import { STOPS } from "./stops.ts";

const WHOLE_STREAM_LIMIT = MIB;
const HEAD_AND_TAIL = 128 * KIB;

export interface RecordContent {
  journal: Journal;
  result: IterationResult;
  findings: Findings;
  durationMs: number;
}

/**
 * Adds the history record to the transaction. Long output is cut short in the record, and kept
 * whole in a file beside it.
 */
export function writeRecord(transaction: Transaction, file: string, content: RecordContent): void {
  const { journal, result, findings } = content;
  const stream = (source: string, name: string): string => {
    if (sizeOf(source) <= WHOLE_STREAM_LIMIT) {
      return sizeOf(source) > 0 ? fenced(readClipped(source, WHOLE_STREAM_LIMIT)) : "(empty)";
    }
    const whole = besideRecord(file, `${name}.log`);
    transaction.move(source, whole);
    return paragraphs(
      `Head and tail. All ${sizeOf(source)} bytes are in ${basename(whole)}.`,
      fenced(readClipped(source, HEAD_AND_TAIL)),
    );
  };

  const calls = journal.entry.calls.flatMap((call): Section[] => {
    const isFirst = call.number === 1;
    const title = (part: string): string =>
      isFirst ? part : `${part} of call ${call.number} (${call.role})`;
    const name = (part: string): string => (isFirst ? part : `call-${call.number}.${part}`);
    return [
      {
        title: title("Prompt"),
        body: paragraphs(
          journal.entry.calls.length > 1 && bullets(callFacts(call)),
          promptOf(journal, call),
        ),
      },
      { title: title("Stdout"), body: stream(journal.streamFile(call, "stdout"), name("stdout")) },
      { title: title("Stderr"), body: stream(journal.streamFile(call, "stderr"), name("stderr")) },
    ];
  });
  const checks = findings.checks.map((checked, index) =>
    paragraphs(
      `### ${oneLine(checked.check.name)}: ${resultInWords(checked)}`,
      checked.hiddenOutput
        ? `Its output is in ${checked.hiddenOutput}`
        : fenced(checked.check.run, "sh"),
      stream(checked.outputFile, `check-${index + 1}`),
    ),
  );

  const sections = [
    ...outcomeSections(result),
    ...findings.reversals.map(reversalSection),
    ...calls,
    ...(checks.length > 0 ? [{ title: "Checks", body: paragraphs(...checks) }] : []),
    ...findings.sections,
  ];
  const heading = `# Iteration ${journal.entry.iteration}${result.counts ? "" : ": failed attempt"}`;
  const text = paragraphs(
    heading,
    bullets(header(content)),
    ...sections.flatMap(({ title, body }) => [`## ${title}`, body]),
  );
  transaction.write(file, redact(`${text}\n`));
}

/** After a limit the same prompt is sent again, and need not be shown again. */
function promptOf(journal: Journal, call: CallEntry): string {
  const prompt = journal.promptOf(call);
  const previous = journal.entry.calls[call.number - 2];
  return previous && journal.promptOf(previous) === prompt
    ? `The same as in call ${previous.number}.`
    : fenced(prompt);
}

/** The call that did the attempt's main work: the last one of the role that opened it. */
export function leadCall(calls: CallEntry[]): CallEntry | undefined {
  return calls.findLast(({ role }) => role === calls[0]?.role);
}

function header({ journal, result, durationMs }: RecordContent): string[] {
  const { id, startedAt, iteration, calls, held, task, phase } = journal.entry;
  const first = leadCall(calls);
  const { usage, costUsd } = sumSpend(calls);
  return [
    `timestamp: ${startedAt}`,
    `iteration: ${iteration}`,
    `attempt: ${id}`,
    ...(task ? [`task: ${oneLine(task, 2000)}`] : []),
    ...(phase ? [`phase: ${phase}`] : []),
    ...(first ? [`role: ${first.role}`] : []),
    ...callFacts({ ...first, ...held }),
    `elapsed seconds: ${(durationMs / 1000).toFixed(1)}`,
    `tokens: ${usage ? `${totalTokens(usage)} (${usage.input} in, ${usage.output} out, ${usage.cache_read + usage.cache_write} cached)` : "unknown"}`,
    `cost: ${costUsd === undefined ? "unknown" : formatEstimate(costUsd)}`,
    `outcome: ${result.stop?.reason ?? "continue"}`,
  ];
}

function callFacts({ agent, model, exitCode, failure }: Partial<CallEntry>): string[] {
  return [
    `agent: ${agent ?? "none was called"}`,
    `model: ${model ?? "the agent's default"}`,
    `exit code: ${exitCode ?? "none"}${failure && failure !== "other" ? ` (${failure})` : ""}`,
  ];
}

function outcomeSections(result: IterationResult): Section[] {
  if (result.counts) {
    const { refusal, question } = result;
    return [
      ...(refusal ? [{ title: "Refused", body: fenced(refusal.reason) }] : []),
      ...(question ? [{ title: "Question", body: fenced(question.question) }] : []),
    ];
  }
  const { reason, detail, remedy = STOPS[reason].advice ?? "Run again." } = result.stop;
  return [
    { title: "Cause", body: fenced(detail) },
    { title: "What to try", body: remedy },
  ];
}

function reversalSection({ reason, changes, restoreCommand }: Reversal): Section {
  const restore =
    restoreCommand &&
    paragraphs("What was undone is saved. This brings it back:", fenced(restoreCommand, "sh"));
  return {
    title: `Undone: ${reason}`,
    body: paragraphs(fenced(changes.map(describeChange).join("\n")), restore),
  };
}
