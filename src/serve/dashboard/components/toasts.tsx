import { useEffect, useState } from "preact/hooks";
import type { Action } from "../../actions.ts";
import type { Problem } from "../../views/types.ts";
import { act, isProblem } from "../api.ts";
import { ProblemNotice } from "./basics.tsx";

type Reply = { message: string } | Problem;

const SHOWN_MS = 6000;

let show: (reply: Reply) => void = () => {};

/** Shows the last action's result apart from its button, which the action often removes. */
export function Toasts() {
  const [reply, setReply] = useState<Reply>();
  show = setReply;
  useEffect(() => {
    if (!reply || isProblem(reply)) return undefined;
    const hiding = setTimeout(() => setReply(undefined), SHOWN_MS);
    return () => clearTimeout(hiding);
  }, [reply]);

  return (
    <div class="toasts" role="status">
      {reply && (
        <div class="toast">
          {isProblem(reply) ? <ProblemNotice problem={reply} /> : <p>{reply.message}</p>}
          <button type="button" aria-label="Dismiss" onClick={() => setReply(undefined)}>
            ✕
          </button>
        </div>
      )}
    </div>
  );
}

interface ActionButtonProps {
  action: Action;
  children: string;
  isPrimary?: boolean;
  disabled?: boolean;
  onDone?: () => void;
}

export function ActionButton({ action, children, isPrimary, disabled, onDone }: ActionButtonProps) {
  const [isBusy, setBusy] = useState(false);
  const press = async (): Promise<void> => {
    if (isBusy) return;
    setBusy(true);
    const reply = await act(action);
    setBusy(false);
    show(reply);
    if (!isProblem(reply)) onDone?.();
  };
  return (
    <button
      type="button"
      class={isPrimary ? "primary" : ""}
      disabled={disabled}
      aria-busy={isBusy}
      onClick={press}
    >
      {children}
    </button>
  );
}
