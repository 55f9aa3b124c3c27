// One regular scan of the process table serves all the commands that run at the same time.

import { type ProcessInfo, processTable } from "./table.ts";

type Listener = (processes: ProcessInfo[]) => void;

const SCAN_MS = 500;

const listeners = new Set<Listener>();
let timer: NodeJS.Timeout | undefined;

function scan(): void {
  const processes = processTable.list();
  for (const listener of listeners) listener(processes);
}

/** Returns the function that removes the listener. */
export function onEachScan(listener: Listener): () => void {
  if (listeners.size === 0) timer = setInterval(scan, SCAN_MS);
  listeners.add(listener);
  return () => {
    listeners.delete(listener);
    if (listeners.size === 0) clearInterval(timer);
  };
}
