import type { Block } from "../../../engine/history/types.ts";
import { Mark, Text } from "./basics.tsx";

export function Blocks({ blocks }: { blocks: Block[] }) {
  return (
    <div class="body document">
      {blocks.map((block, at) => (
        <OneBlock key={at} block={block} />
      ))}
    </div>
  );
}

function OneBlock({ block }: { block: Block }) {
  switch (block.type) {
    case "heading":
      return <h3>{block.text}</h3>;
    case "code":
      return <pre>{block.text}</pre>;
    case "paragraph": {
      const [, lead, rest = block.text] = /^\*\*([^*]+)\*\*(.*)$/s.exec(block.text) ?? [];
      return (
        <p>
          <strong>{lead}</strong>
          <WithMarks text={rest} />
        </p>
      );
    }
    case "list":
      return (
        <ul>
          {block.items.map((item, at) => (
            <li key={at}>
              <Text>{item}</Text>
            </li>
          ))}
        </ul>
      );
    case "table":
      return <Table rows={block.rows} />;
  }
}

/** A scorecard's marks are emoji, which many machines have no font for. */
function WithMarks({ text }: { text: string }) {
  const marked = (part: string, at: number) =>
    at % 2 ? (
      <Mark key={at} passed={part === "❓" ? undefined : part === "✅"} />
    ) : (
      <Text key={at}>{part}</Text>
    );
  return <>{text.split(/(✅|⚠️|❓)/).map(marked)}</>;
}

function Table({ rows: [head = [], ...rows] }: { rows: string[][] }) {
  return (
    <div class="wide">
      <table>
        <thead>
          <tr>
            {head.map((cell, at) => (
              <th key={at}>{cell}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells, row) => (
            <tr key={row}>
              {cells.map((cell, at) => (
                <td key={at}>
                  <WithMarks text={cell} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
