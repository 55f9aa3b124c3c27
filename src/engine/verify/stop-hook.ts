// Claude Code's Stop hook. It gets JSON on stdin, and `{"decision":"block"}` sends the agent back.

import { join } from "node:path";
import * as z from "zod/mini";
import { makeCheckoutsFolder } from "../../store/checkouts.ts";
import type { Project } from "../../store/project.ts";
import { InputError } from "../../system/errors.ts";
import { readJson, remove, writeJson } from "../../system/files.ts";
import { hashOf } from "../../system/hash.ts";
import { paragraphs } from "../../system/text.ts";
import { describeFailures, describeFindings, inBrief } from "../../verify/proof/describe.ts";
import { leadingTo } from "../../verify/proof/finding.ts";
import type { Verification } from "./verify-change.ts";

const inputSchema = z.object({
  session_id: z._default(z.string(), ""),
  cwd: z.optional(z.string()),
  /** True if the agent is going on because a Stop hook sent it back. */
  stop_hook_active: z._default(z.boolean(), false),
});
export type HookInput = z.infer<typeof inputSchema>;

/** `systemMessage` is shown to the user, and `reason` to the agent. */
export type HookReply = { decision: "block"; reason: string } | { systemMessage?: string };

/** The work that the agent was last sent back with, and how often that happened in a row. */
interface SentBack {
  snapshot: string;
  times: number;
}

const MOST_IN_A_ROW = 3;

export function parseHookInput(text: string): HookInput {
  try {
    return inputSchema.parse(JSON.parse(text));
  } catch {
    throw new InputError(
      "--hook claude expects a Stop hook's JSON on stdin",
      "Put the command under `hooks.Stop` in .claude/settings.json, or run it without --hook.",
    );
  }
}

export class StopHook {
  private readonly file: string;
  private readonly earlier: SentBack | undefined;

  constructor(
    project: Project,
    private readonly input: HookInput,
    private readonly snapshot: string,
  ) {
    this.file = join(
      makeCheckoutsFolder(project),
      "stop-hooks",
      `${hashOf(input.session_id)}.json`,
    );
    this.earlier = readJson<SentBack>(this.file);
  }

  /** The agent has had its say on this very work, so later turns are not held up by it again. */
  get wasJudged(): boolean {
    return this.earlier?.snapshot === this.snapshot && !this.input.stop_hook_active;
  }

  replyTo(verification: Verification): HookReply {
    const { input, earlier, snapshot } = this;
    const { result, findings } = verification;
    const systemMessage = `trackloop: ${result}: ${inBrief(verification)}.`;
    if (result === "proved" || result === "unproved") {
      remove(this.file);
      return { systemMessage };
    }

    const times = input.stop_hook_active ? (earlier?.times ?? MOST_IN_A_ROW) : 0;
    const standsByIt = input.stop_hook_active && earlier?.snapshot === snapshot;
    writeJson(this.file, { snapshot, times: times + 1 } satisfies SentBack);
    if (standsByIt || times >= MOST_IN_A_ROW) {
      return {
        systemMessage: `${systemMessage} The agent was let stop; \`trackloop verify\` has the details.`,
      };
    }
    const reason = paragraphs(
      `trackloop verified the work: ${inBrief(verification)}.`,
      describeFailures(findings),
      describeFindings(leadingTo("review", findings)),
      "Fix the cause, without weakening a test. If the request calls for this, or you cannot fix it, tell the user so and stop.",
    );
    return { decision: "block", reason };
  }
}
