// Draws docs/run.svg: the example track, run in a real terminal (tmux), without the checks' output.

import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { encodeXML } from "entities";
import { untilExit } from "../bench/support/measure.ts";
import { CHECKOUT, Sandbox, until } from "../test/support/sandbox.ts";

const [COLUMNS, CHARACTER_WIDTH, LINE_HEIGHT, MARGIN] = [88, 7.9, 17, 16];
const STYLES: Record<string, string> = {
  1: 'font-weight="bold" fill="#ffffff"',
  2: 'fill="#8b949e"',
  31: 'fill="#ff7b72"',
  32: 'fill="#56d364"',
  33: 'fill="#e3b341"',
};

const COLOURS = [STYLES[31], STYLES[32], STYLES[33]];

const box = new Sandbox(untilExit);
box.addTools("tmux");
for (const name of ["tracks", "tracks.yaml"]) {
  cpSync(join(CHECKOUT, name), box.path(name), { recursive: true });
}
box.write("loop", '#!/bin/sh\n# trackloop\nexec "$LOOP" "$@"\n', 0o755);
box.commit();

const tmux = (line: string): string => box.sh(`tmux -u -S "$OUT/tmux" ${line}`);
tmux(`new-session -d -x ${COLUMNS} -y 100 'echo "$ ./loop"; ./loop; sleep 300'`);
await until(() => tmux("capture-pane -p").includes("Next:"), "the run to end");
const screen = tmux("capture-pane -p -e");
tmux("kill-server");

// A style lasts until the next one, also across lines.
let style = "";
const lines = screen.split("\n").flatMap((line) => {
  const [first = "", ...styled] = line.split("\x1b[");
  const spans = [{ style, text: first }];
  for (const part of styled) {
    const end = part.indexOf("m");
    for (const code of part.slice(0, end).split(";")) {
      if (code in STYLES) style = STYLES[code] ?? "";
      else if (code === "0" || (code === "39" && COLOURS.includes(style))) style = "";
    }
    spans.push({ style, text: part.slice(end + 1) });
  }
  const shown = spans.filter(({ text }) => text);
  return shown[0]?.text.startsWith("      ") ? [] : [shown];
});

const rows = lines.map((spans, at) => {
  const parts = spans.map((span) => `<tspan ${span.style}>${encodeXML(span.text)}</tspan>`);
  return `<text x="${MARGIN}" y="${MARGIN + (at + 1) * LINE_HEIGHT}" xml:space="preserve">${parts.join("")}</text>`;
});
const width = Math.ceil(COLUMNS * CHARACTER_WIDTH) + 2 * MARGIN;
const height = (lines.length + 1) * LINE_HEIGHT + 2 * MARGIN;
writeFileSync(
  join(CHECKOUT, "docs/run.svg"),
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" fill="#c9d1d9"
  font-family="ui-monospace, Menlo, Consolas, monospace" font-size="13">
<title>A run of the example track</title>
<rect width="100%" height="100%" rx="8" fill="#0d1117"/>
${rows.join("\n")}
</svg>
`,
);
