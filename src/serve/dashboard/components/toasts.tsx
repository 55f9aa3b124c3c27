import { useEffect, useState } from "preact/hooks";
import type { Problem } from "../../views/types.ts";
import { isProblem } from "../api.ts";
import { ProblemNotice, Text } from "./basics.tsx";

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
          {isProblem(reply) ? (
            <ProblemNotice problem={reply} />
          ) : (
            <p>
              <Text>{reply.message}</Text>
            </p>
          )}
          <button type="button" aria-label="Dismiss" onClick={() => setReply(undefined)}>
            ✕
          </button>
        </div>
      )}
    </div>
  );
}

export function showReply(reply: Reply): void {
  show(reply);
}
