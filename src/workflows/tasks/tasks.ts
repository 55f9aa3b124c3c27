import type { Opening, Workflow } from "../../attempt/workflow.ts";
import { openTasks } from "../../backlog/order.ts";
import { curatorOf } from "../../learn/memory/curator.ts";
import { recall } from "../../learn/recall.ts";
import { readNotes } from "../../store/notes.ts";
import type { Track } from "../../store/track.ts";
import { clip, KIB, paragraphs } from "../../system/text.ts";
import { beforeIteration, guardedInCheckout } from "../committing/checkout/choose.ts";
import { backlogFiles, backlogFilesInCheckout, backlogOf } from "./backlog-file.ts";
import { backlogStateOf, stopOf, taskToWork } from "./backlog-state.ts";
import { dropStaleWork, prepare } from "./prepare.ts";
import { playerPrompt } from "./prompts.ts";
import { workOnTask } from "./work-on-task.ts";

/** A Player works a backlog one task at a time, and what a Coach approves is committed. */
export const tasks: Workflow = {
  defaultCap: undefined,
  commits: true,
  roles: (track) => ["player", "coach", ...curatorOf(track)],
  hasMoreWork: (track) => openTasks(backlogOf(track).tasks).length > 0,
  reasonToStop: (track) => stopOf(backlogStateOf(track, backlogOf(track)), track.progress.task?.id),
  warnings: (track) => backlogOf(track).warnings,
  prepare,
  dropStaleWork,
  beforeIteration: (track, run) => beforeIteration(track, run, backlogFiles(track)),
  open,
  iterate: workOnTask,
};

function open(track: Track): Opening {
  const { meta, progress, paths } = track;
  const backlog = backlogOf(track);
  const task = paths.isJob
    ? backlog.tasks.find(({ id }) => id === meta.topic)
    : taskToWork(backlog.tasks, meta.parked ?? [], progress.task?.id);
  if (!task) return { role: "player", prompt: "", notes: [] };

  const notes = readNotes(paths).filter((note) => note.task === undefined || note.task === task.id);
  const lastRefusal = progress.task?.id === task.id && progress.feedback[0];
  const recalled = recall(
    track,
    paragraphs(task.title, ...task.criteria, clip(task.description, 2 * KIB), lastRefusal),
    task.id,
  );
  return {
    role: "player",
    prompt: playerPrompt(track, backlog, task, { notes, recalled }),
    recalled,
    notes,
    task: { id: task.id, title: task.title, isNew: progress.task?.id !== task.id },
    guarded: [...backlogFilesInCheckout(track), ...guardedInCheckout(track)],
  };
}
