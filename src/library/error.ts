/** Why `run` or `readTasks` could not do its work. The fields are those of `--json`'s error. */
export class TrackloopError extends Error {
  override readonly name: string = "TrackloopError";
  /** 1 for bad input, 9 if the track is running already, 70 for any other fault. */
  readonly exit_code: number;
  /** What to do about it. */
  readonly remedy: string;
  /** The file and line of the bad input, if it is in a file. */
  readonly file: string | undefined;
  readonly line: number | undefined;

  constructor(details: {
    message: string;
    exit_code: number;
    remedy: string;
    file?: string;
    line?: number;
  }) {
    super(details.message);
    this.exit_code = details.exit_code;
    this.remedy = details.remedy;
    this.file = details.file;
    this.line = details.line;
  }
}
