// The dashboard as one HTML document. The daemon serves it, and `report --html` writes it.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { packageFile } from "../system/package.ts";
import { servedJson } from "./views/response.ts";
import type { PageData } from "./views/types.ts";

export interface Page {
  /** The Content-Security-Policy: this script and this style, and nothing else. */
  policy: string;
  html(answers: PageData["answers"]): string;
}

const ICON = encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><circle cx="8" cy="8" r="5.5" fill="none" stroke="#4662d9" stroke-width="3" stroke-dasharray="27 8" stroke-linecap="round"/></svg>',
);

export function loadPage(kind: PageData["kind"]): Page {
  const script = readFileSync(packageFile("dist", "dashboard.js"), "utf8");
  const style = readFileSync(packageFile("dist", "dashboard.css"), "utf8");
  const policy = [
    "default-src 'none'",
    `script-src ${hashSource(script)}`,
    `style-src ${hashSource(style)}`,
    `connect-src ${kind === "live" ? "'self'" : "'none'"}`,
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ].join("; ");

  const html = (answers: PageData["answers"]): string => {
    const data: PageData = { kind, madeAt: new Date().toISOString(), answers };
    // With no "<" in it, nothing that an agent wrote can end the element.
    const json = servedJson(data).replaceAll("<", "\\u003c");
    return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>trackloop</title>
<link rel="icon" href="data:image/svg+xml,${ICON}">
<style>${style}</style>
</head>
<body>
<noscript>This page needs JavaScript. In a terminal, ./loop status shows the tracks.</noscript>
<script type="application/json" id="data">${json}</script>
<script>${script}</script>
</body>
</html>
`;
  };
  return { policy, html };
}

function hashSource(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}
