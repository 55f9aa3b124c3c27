export function approval(overrides) {
  return {
    decision: "APPROVE",
    criteria: [{ id: 1, met: true, evidence: ["tracks/t/current.md:1"] }],
    edge_cases: "Looked at empty input.",
    security: "Nothing is executed.",
    ...overrides,
  };
}

/** The shell lines with which a scripted reviewer gives this verdict. */
export function reply(verdict) {
  return `cat <<'END'\nI have looked.\n\n\`\`\`json\n${JSON.stringify(verdict)}\n\`\`\`\nEND\n`;
}

/** A scripted agent that plays several roles. */
export function byRole(scripts) {
  const cases = Object.entries(scripts).map(([role, script]) => `${role})\n${script}\n;;`);
  return `case $TRACKLOOP_ROLE in\n${cases.join("\n")}\nesac`;
}
