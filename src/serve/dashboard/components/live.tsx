import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { FollowEvent } from "../../../engine/follow.ts";
import type { TrackSummary } from "../../views/types.ts";
import { liveUrl } from "../api.ts";
import { line } from "../format.ts";
import { Panel } from "./basics.tsx";

const KEPT_CHARACTERS = 200_000;
const NEAR_THE_END = 40;

export function describeCall({ calls = [] }: TrackSummary): string {
  const each = calls.map(({ iteration, task, phase, role, agent }) =>
    line(task ?? `iteration ${iteration}`, phase, role, agent),
  );
  return each.join("; ") || "between agent calls";
}

export function LiveOutput({ track }: { track: TrackSummary }) {
  const text = useLiveText(track.id);
  const screen = useRef<HTMLPreElement>(null);
  const isFollowing = useRef(true);
  useLayoutEffect(() => {
    if (isFollowing.current) screen.current?.scrollTo(0, screen.current.scrollHeight);
  }, [text]);

  // Follow the output only while the user is scrolled to the end.
  const noteScroll = ({ scrollHeight, scrollTop, clientHeight }: HTMLElement): void => {
    isFollowing.current = scrollHeight - scrollTop - clientHeight < NEAR_THE_END;
  };
  return (
    <Panel title="Live output" aside={describeCall(track)} tone="busy">
      <pre class="live" ref={screen} onScroll={(event) => noteScroll(event.currentTarget)}>
        {text.trimStart() || "Waiting for output…"}
      </pre>
    </Panel>
  );
}

function useLiveText(track: string): string {
  const [text, setText] = useState("");
  useEffect(() => {
    let source: EventSource | undefined;
    // Browsers allow few connections to one server, so a hidden tab closes its connection.
    const connect = (): void => {
      source?.close();
      if (document.hidden) return;
      source = new EventSource(liveUrl(track));
      // Each connection replays the current agent call from its start.
      source.onopen = () => setText("");
      source.onmessage = ({ data }) =>
        setText((old) => `${old}${asText(JSON.parse(data))}`.slice(-KEPT_CHARACTERS));
    };
    connect();
    document.addEventListener("visibilitychange", connect);
    return () => {
      source?.close();
      document.removeEventListener("visibilitychange", connect);
    };
  }, [track]);
  return text;
}

function asText(event: FollowEvent): string {
  if (event.type === "output") return event.text;
  if (event.type === "record") return `\n── recorded ${event.name}\n`;
  const { lane, iteration, role, agent } = event;
  return `\n── ${lane ?? `iteration ${iteration}`}: ${role} (${agent})\n`;
}
