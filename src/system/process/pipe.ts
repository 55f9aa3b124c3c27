import { execFileSync } from "node:child_process";
import { closeSync, constants, openSync, readSync } from "node:fs";
import { Socket, type SocketConstructorOpts } from "node:net";
import { join } from "node:path";
import { errorCode } from "../errors.ts";
import { remove } from "../files.ts";
import { SH } from "../shell.ts";
import { makeTemporaryFolder } from "./temporary.ts";

// Node connects a child through sockets, on which `echo x > /dev/stderr` fails. Scripts do that, so
// children get named pipes instead. Reading them into one buffer also keeps memory flat.

const DRAIN_READS = 32; // more than a pipe holds, and a bound if a stray writer never stops
// macOS wakes a FIFO's reader only after a write has returned, so a write that is larger than the
// FIFO would wait for ever. There, the FIFO is also drained on a timer.
const DRAIN_EVERY_MS = process.platform === "darwin" ? 10 : undefined;
const buffer = Buffer.allocUnsafe(64 * 1024);

interface Fifo {
  name: string;
  read: number;
  write: number;
}

/** Making pipes takes a process, which costs the same for one pipe as for several. */
const BATCH = 8;
const unused: Fifo[] = [];

function takeFifo(): Fifo {
  if (unused.length === 0) unused.push(...makeFifos());
  return unused.pop() as Fifo;
}

function makeFifos(): Fifo[] {
  const folder = makeTemporaryFolder("pipe");
  const paths = Array.from({ length: BATCH }, (_, at) => join(folder, `fifo-${at}`));
  execFileSync(SH, ["-c", 'command -p mkfifo "$@"', "sh", ...paths], { stdio: "pipe" });
  const fifos = paths.map((path) => ({
    name: `${path} (deleted)`,
    read: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK),
    write: openSync(path, constants.O_WRONLY),
  }));
  remove(folder);
  return fifos;
}

export interface Pipe {
  /** The pipe's name as /proc shows it. */
  name: string;
  /** The end to hand to a child. */
  writeEnd: number;
  /** Delivers the remaining bytes and closes the pipe, without waiting for other writers. */
  close(): void;
}

/** `receive` must be done with the bytes when it returns: the buffer is used again. */
export function openPipe(receive: (bytes: Buffer) => void): Pipe {
  const { name, read, write } = takeFifo();
  const callback = (size: number): boolean => {
    receive(buffer.subarray(0, size));
    return true;
  };
  const options = { fd: read, readable: true, writable: false, onread: { buffer, callback } };
  const socket = new Socket(options as SocketConstructorOpts);

  const drain = (): void => {
    try {
      for (let reads = 0; reads < DRAIN_READS; reads++) callback(readSync(read, buffer));
    } catch (error) {
      if (errorCode(error) !== "EAGAIN") throw error;
    }
  };
  const draining = DRAIN_EVERY_MS && setInterval(drain, DRAIN_EVERY_MS);
  return {
    name,
    writeEnd: write,
    close() {
      clearInterval(draining);
      // The write end is still open, so an empty pipe gives EAGAIN, which ends the draining.
      drain();
      socket.destroy();
      closeSync(write);
    },
  };
}
