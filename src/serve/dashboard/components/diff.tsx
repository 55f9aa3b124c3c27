import { useMemo } from "preact/hooks";
import type { Changes } from "../../views/types.ts";
import { type FileDiff, parseDiff } from "../parse-diff.ts";
import { Empty, Fold, Text } from "./basics.tsx";

/** Larger files, and later ones, start folded. */
const OPEN_LINES = 400;
const OPEN_FILES = 12;

const SIGNS = { added: "+", removed: "−", same: " ", remark: " " };

export function Diff({ changes }: { changes: Changes }) {
  const diff = "diff" in changes ? changes.diff : "";
  const files = useMemo(() => parseDiff(diff), [diff]);
  if (files.length === 0) {
    return (
      <Empty>
        <Text>{"missing" in changes ? changes.missing : "No file changed."}</Text>
      </Empty>
    );
  }
  return (
    <>
      {files.map((file, at) => (
        <File
          key={file.name}
          file={file}
          open={at < OPEN_FILES && file.lines.length <= OPEN_LINES}
        />
      ))}
    </>
  );
}

function File({ file: { name, lines }, open }: { file: FileDiff; open: boolean }) {
  const count = (wanted: string): number => lines.filter(({ kind }) => kind === wanted).length;
  const summary = (
    <>
      <span class="file-name grow">{name}</span>
      <span class="good toned">+{count("added")}</span>
      <span class="bad toned">−{count("removed")}</span>
    </>
  );
  return (
    <Fold summary={summary} open={open}>
      <div class="diff">
        {lines.map(({ kind, text, number }, at) => (
          <div key={at} class={kind}>
            <span class="number">{number}</span>
            <span class="sign">{SIGNS[kind]}</span>
            <span>{text}</span>
          </div>
        ))}
      </div>
    </Fold>
  );
}
