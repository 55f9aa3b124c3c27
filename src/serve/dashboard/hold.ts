// A click is meant for what was under the pointer a moment earlier. So while an action is under way,
// and just after rows or buttons have moved, no button acts.

import { useLayoutEffect, useState } from "preact/hooks";

/** Longer than a slow double click. */
const HOLD_MS = 1000;

/** A drop runs the checks, which may take minutes. Other buttons must work meanwhile. */
const LONGEST_WAIT_MS = 5000;

let holds = 0;
const listeners = new Set<(isHeld: boolean) => void>();

function change(by: number): void {
  holds += by;
  for (const listener of listeners) listener(holds > 0);
}

/** Holds the buttons until a moment after `work` has ended. */
export function holdButtons(work?: Promise<unknown>): void {
  change(1);
  const tooLong = new Promise((resolve) => setTimeout(resolve, LONGEST_WAIT_MS));
  void Promise.race([work, tooLong]).finally(() => setTimeout(() => change(-1), HOLD_MS));
}

export function areButtonsHeld(): boolean {
  return holds > 0;
}

export function useHold(): boolean {
  const [isHeld, setHeld] = useState(areButtonsHeld);
  useLayoutEffect(() => {
    listeners.add(setHeld);
    setHeld(areButtonsHeld());
    return () => void listeners.delete(setHeld);
  }, []);
  return isHeld;
}
