// What trackloop needs of a forge: its issues, pull requests and CI. Each forge is one file.

import { InputError } from "../system/errors.ts";
import type { HttpReply, Send } from "../system/http.ts";

export interface Issue {
  number: number;
  url: string;
  title: string;
  body: string;
  author: string;
  isOpen: boolean;
  isPullRequest: boolean;
  hasComments: boolean;
  createdAt: string;
  updatedAt: string;
}

/** An issue in GitHub's REST API, whose fields Gitea's has too. */
export interface RawIssue {
  number: number;
  html_url: string;
  title: string;
  body?: string | null;
  user: { login: string } | null;
  state: string;
  pull_request?: unknown;
  comments: number;
  created_at: string;
  updated_at: string;
}

export function issueFrom(raw: RawIssue): Issue {
  return {
    number: raw.number,
    url: raw.html_url,
    title: raw.title,
    body: raw.body ?? "",
    author: raw.user?.login ?? "",
    isOpen: raw.state === "open",
    isPullRequest: !!raw.pull_request,
    hasComments: raw.comments > 0,
    createdAt: raw.created_at,
    updatedAt: raw.updated_at,
  };
}

/** Someone did something at some time. */
export interface Act {
  by: string;
  at: string;
}

export interface Comment {
  id: number;
  /** Each kind has ids of its own. A "review" is a review's summary, and a "line" is about the diff. */
  kind: "comment" | "review" | "line";
  url: string;
  author: string;
  /** It was written by an app that the repository has installed, or by its CI. */
  isFromApp: boolean;
  body: string;
  /** For a "line": the file, the part of the diff, and the first comment of its thread. */
  place?: { path: string; hunk: string; thread: number };
}

export interface Pull {
  number: number;
  url: string;
  state: "open" | "merged" | "closed";
  title: string;
  body: string;
  base: string;
  branch: string;
  head: string;
  isFromFork: boolean;
  updatedAt: string;
}

export interface PullText {
  title: string;
  body: string;
}

export interface CiCheck {
  name: string;
  /** "halted" is a check that was cancelled, or that waits for a person. */
  state: "pending" | "passed" | "failed" | "skipped" | "halted";
  description: string;
  url: string | undefined;
  /** Undefined if the forge does not hold the log. */
  log(): Promise<string | undefined>;
}

export interface Forge {
  /** The open issues with this label, in any order. */
  issues(label: string): Promise<Issue[]>;
  issue(number: number): Promise<Issue>;
  /** The last time that this label was put on. */
  labelling(issue: Issue, label: string): Promise<Act | undefined>;
  /** The changes to its title and text. Where a forge does not tell, those that there may have been. */
  edits(issue: Issue): Promise<Act[]>;
  canWrite(login: string): Promise<boolean>;

  /** The conversation of an issue or a pull request, oldest first. */
  comments(number: number): Promise<Comment[]>;
  comment(number: number, body: string): Promise<Comment>;
  deleteComment(id: number): Promise<void>;

  /** Closed ones come with the most recently changed first. Open ones keep their order while they change. */
  pulls(state: "open" | "closed"): AsyncIterable<Pull>;
  pull(number: number): Promise<Pull>;
  openPull(pull: PullText & { branch: string; base: string; isDraft: boolean }): Promise<Pull>;
  editPull(number: number, text: PullText): Promise<void>;
  /** What reviews ask for. An approval's summary asks for nothing. */
  reviewComments(number: number): Promise<Comment[]>;
  reply(number: number, to: Comment, body: string): Promise<void>;
  checks(commit: string): Promise<CiCheck[]>;
}

export interface ForgeConnection {
  /** The forge's address in a browser, with no slash at its end. */
  url: string;
  owner: string;
  repo: string;
  send: Send;
  warn(message: string): void;
}

/** A request failed. `status` is undefined if there was no answer. */
export class ForgeError extends InputError {
  constructor(
    cause: string,
    remedy: string,
    readonly status?: number | undefined,
  ) {
    super(cause, remedy);
  }

  /** Trying again later may help. */
  get isOutage(): boolean {
    return this.status === undefined || this.status >= 500;
  }
}

export function parseReply<T>({ url, text }: HttpReply): T {
  try {
    return JSON.parse(text || "null");
  } catch {
    throw new ForgeError(
      `${url.host} sent a malformed reply, which is not JSON`,
      "Check its `url`.",
    );
  }
}

/** The result of a request, or undefined if the forge answers with one of these statuses. */
export function unlessStatus<T>(statuses: number[], request: Promise<T>): Promise<T | undefined> {
  return request.catch((error) => {
    if (error instanceof ForgeError && statuses.includes(error.status ?? 0)) return undefined;
    throw error;
  });
}
