// The buttons that change something. They are hidden in a static report.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Action } from "../../actions.ts";
import { act, isProblem } from "../api.ts";
import { areButtonsHeld, holdButtons, useHold } from "../hold.ts";
import { showReply } from "./toasts.tsx";

/** Whether the action was carried out. */
async function perform(action: Action): Promise<boolean> {
  if (areButtonsHeld()) return false;
  const replying = act(action);
  holdButtons(replying);
  const reply = await replying;
  showReply(reply);
  return !isProblem(reply);
}

interface ActionButtonProps {
  action: Action;
  children: string;
  isPrimary?: boolean;
  disabled?: boolean;
  /** What the user must agree to first. */
  confirmation?: string;
  onDone?: () => void;
}

export function ActionButton({
  action,
  children,
  isPrimary,
  disabled,
  confirmation,
  onDone,
}: ActionButtonProps) {
  const isHeld = useHold();
  const press = async (): Promise<void> => {
    if (areButtonsHeld() || (confirmation && !confirm(confirmation))) return;
    if (await perform(action)) onDone?.();
  };
  return (
    <button
      type="button"
      class={isPrimary ? "primary" : ""}
      disabled={disabled}
      aria-disabled={isHeld}
      onClick={press}
    >
      {children}
    </button>
  );
}

interface ActionFormProps {
  label: string;
  placeholder: string;
  /** What Enter and the first button do with the text. Without it, Enter does nothing. */
  submit?:
    | { label: string; action(text: string): Action; allowsEmpty?: boolean; confirmation?: string }
    | undefined;
  /** Further buttons. */
  children?: (text: string) => ComponentChildren;
}

export function ActionForm({ label, placeholder, submit, children }: ActionFormProps) {
  const [text, setText] = useState("");
  const isHeld = useHold();
  const isReady = submit && (submit.allowsEmpty || text.trim() !== "");
  const send = async (event: Event): Promise<void> => {
    event.preventDefault();
    if (!isReady || areButtonsHeld() || (submit.confirmation && !confirm(submit.confirmation)))
      return;
    if (await perform(submit.action(text))) setText("");
  };
  return (
    <form class="buttons" onSubmit={send}>
      <input
        aria-label={label}
        placeholder={placeholder}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      {submit && (
        <button
          type="submit"
          class="primary"
          disabled={!isReady}
          aria-disabled={isHeld || !isReady}
        >
          {submit.label}
        </button>
      )}
      {children?.(text)}
    </form>
  );
}
