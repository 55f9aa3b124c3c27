import type { Answer } from "../../../attempt/agents.ts";
import type { Refusal } from "../../../attempt/workflow.ts";
import { type Check, plainCheck } from "../../../store/settings/resolve.ts";
import { counted } from "../../../system/text.ts";
import { type CheckResult, failures, reportOf, resultsForPrompt } from "../../../verify/checks.ts";
import { permittedCheck } from "../../../verify/model-commands.ts";
import { redChecks } from "../../committing/baseline.ts";
import type { CommitTools } from "../../committing/tools.ts";
import { commandsIn, type Plan } from "../plan.ts";
import { failReview, type Reviewing } from "./reviewing.ts";

export interface Validation {
  results: CheckResult[];
  /** Undefined if all that must pass did. */
  refusal: Refusal | undefined;
}

/** Runs all that can judge the work, and does not run it twice on the same work. */
export class Validator {
  private checked: { work: string; unfit: Refusal | undefined } | undefined;
  private latest: { work: string; validation: Validation } | undefined;

  constructor(
    private readonly tools: CommitTools,
    private readonly plan: Plan,
  ) {}

  /**
   * Makes a candidate, and runs the track's own checks on it. It returns a refusal only if the work
   * cannot be committed.
   */
  async runChecks(): Promise<Refusal | undefined> {
    if (this.checked?.work !== (await this.state())) {
      const unfit = await this.tools.candidates.check({});
      this.checked = { work: await this.state(), unfit };
    }
    return this.checked.unfit;
  }

  /** Equal for the same work on the same commit. */
  private async state(): Promise<string> {
    return `${this.tools.current.state.head} ${await this.tools.work.hash()}`;
  }

  /** Leaves out `smoke` and `deploy_check`, which cannot be repeated in a trial. */
  checksAmong(results: CheckResult[]): CheckResult[] {
    const commands = [...this.tools.track.settings.checks, ...this.planned()].map(({ run }) => run);
    return results.filter(({ check }) => commands.includes(check.run));
  }

  private planned(): Check[] {
    return commandsIn(this.plan).flatMap(
      (command) => permittedCheck(command, this.tools.track.settings) ?? [],
    );
  }

  /** The track's checks, the plan's checks, `smoke` and `deploy_check`. */
  async runAll(): Promise<Validation> {
    const { track, checks, record } = this.tools;
    if (this.latest?.work === (await this.state())) return this.latest.validation;

    const { smoke, deploy_check } = track.settings;
    const unfit = await this.runChecks();
    if (unfit) return { results: [], refusal: unfit };
    const further = [
      ...(await checks.runCommands(
        this.planned().filter((check) => !track.settings.checks.includes(check)),
      )),
      ...(smoke ? await checks.runSmokeTest(smoke) : []),
      ...(await checks.runCommands(deploy_check ? [plainCheck(deploy_check, "deploy_check")] : [])),
    ];
    const unfitNow = await this.runChecks(); // in case one of those rewrote the work

    if (further.length > 0) record.addSection("Further checks", resultsForPrompt(further));
    record.findings.furtherChecks = further.map(reportOf);
    const validation = {
      results: [...checks.results, ...further],
      refusal: unfitNow ?? redChecks(track, checks.results, further),
    };
    this.latest = { work: await this.state(), validation };
    return validation;
  }
}

export async function validateBuild(reviewing: Reviewing): Promise<Answer<string>> {
  const { results, refusal } = await reviewing.validator.runAll();
  const passed = counted(results.length - failures(results).length, "command");
  return {
    ok: true,
    reply: refusal ? failReview(reviewing, "Validate", refusal) : `${passed} passed`,
  };
}
