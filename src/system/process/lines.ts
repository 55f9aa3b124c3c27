const NEWLINE = 0x0a;

/**
 * Splits a stream into lines. Unlike node:readline, it drops a line longer than `limit`, which
 * keeps memory bounded.
 */
export class LineSplitter {
  private readonly line: Buffer;
  private readonly receive: (line: string) => void;
  private readonly onDrop: (() => void) | undefined;
  /** The current line's length. It exceeds the buffer's size when the line is too long. */
  private length = 0;

  constructor(limit: number, receive: (line: string) => void, onDrop?: () => void) {
    this.line = Buffer.allocUnsafe(limit);
    this.receive = receive;
    this.onDrop = onDrop;
  }

  push(bytes: Buffer): void {
    let from = 0;
    for (let to = bytes.indexOf(NEWLINE); to >= 0; to = bytes.indexOf(NEWLINE, from)) {
      this.keep(bytes, from, to);
      this.endLine();
      from = to + 1;
    }
    this.keep(bytes, from, bytes.length);
  }

  endLine(): void {
    const length = this.length;
    this.length = 0;
    if (length > this.line.length) this.onDrop?.();
    else if (length > 0) this.receive(this.line.toString("utf8", 0, length));
  }

  private keep(bytes: Buffer, from: number, to: number): void {
    if (this.length < this.line.length) bytes.copy(this.line, this.length, from, to);
    this.length += to - from;
  }
}
