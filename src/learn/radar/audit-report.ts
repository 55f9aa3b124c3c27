// The self-audit in words, for the screen, the brief and the strategist.

import { formatEstimate } from "../../agents/usage.ts";
import { formatDuration } from "../../system/duration.ts";
import { counted } from "../../system/text.ts";
import type { Find } from "../finders/finder.ts";
import type { Audit, Spend } from "./audit.ts";

export interface AuditSection {
  title: string;
  /** `subject` stays the same while the figures in `text` change. */
  findings: { subject: string; text: string }[];
}

export function auditHeadline({ since, total, refused }: Audit): string {
  const period = since ? `Since ${since.slice(0, 10)}` : "In all";
  if (total.attempts === 0) return `${period}: no attempts.`;
  return `${period}: ${spendInWords(total)}. Refused: ${spendInWords(refused)}.`;
}

export function auditSections(audit: Audit): AuditSection[] {
  return [
    {
      title: "Spend on refused work",
      findings: audit.refused.by_category.map(({ category, ...spend }) => ({
        subject: category,
        text: `${category}: ${spendInWords(spend)}`,
      })),
    },
    {
      title: "Reworked tasks",
      findings: audit.reworked_tasks.map(({ track, task, refusals, last_error }) => {
        const subject = task ? `${task} in ${track}` : track;
        return { subject, text: `${subject}: refused ${refusals} times. Last: ${last_error}` };
      }),
    },
    {
      title: "Idle tracks",
      findings: audit.idle_tracks.map(({ track, status, idle_days }) => ({
        subject: track,
        text: `${track}: ${status}, and not run for ${idle_days} days`,
      })),
    },
    {
      title: "Flaky checks",
      findings: audit.flaky_checks.map(({ check, times }) => ({
        subject: check,
        text: `${check}: passed only on a retry ${counted(times, "time")}`,
      })),
    },
    {
      title: "Unused skills",
      findings: audit.unused_skills.map(({ skill, attempts_without }) => ({
        subject: skill,
        text: `${skill}: not loaded in ${counted(attempts_without, "attempt")}`,
      })),
    },
    {
      title: "Approvals that were reverted",
      findings: audit.reverted_approvals.map(({ commit, subject, reverted_by }) => ({
        subject: commit.slice(0, 10),
        text: `${commit.slice(0, 10)} ${subject}: reverted by ${reverted_by.slice(0, 10)}`,
      })),
    },
  ];
}

/**
 * The audit's findings as radar items. The key has the month, so a lasting problem recurs monthly.
 */
export function auditFinds(audit: Audit, month: string): Find[] {
  return auditSections(audit).flatMap(({ title, findings }) =>
    findings.map(({ subject, text }) => ({
      key: `audit ${month} ${title} ${subject}`,
      title: `${title}: ${subject}`,
      detail: text,
      where: [],
      isOutside: false,
    })),
  );
}

function spendInWords({ attempts, usd, tokens, duration_ms }: Spend): string {
  if (attempts === 0) return "none";
  return [
    counted(attempts, "attempt"),
    usd === null ? "cost unknown" : formatEstimate(usd),
    ...(tokens === null ? [] : [counted(tokens, "token")]),
    formatDuration(duration_ms),
  ].join(", ");
}
