// Reads and rewrites text files as editors save them: with a BOM, CRLF, UTF-16 or Windows-1252.
// TextDecoder decodes. Not iconv-lite, which loses the bytes that Windows-1252 leaves undefined.

import { isUtf8 } from "node:buffer";

/** How a text file was saved, so that it can be written back the same way. */
export interface TextFormat {
  encoding: "utf-8" | "utf-16le" | "utf-16be" | "windows-1252";
  bom: boolean;
  newline: "\n" | "\r\n";
}

const BOM = "\uFEFF";

/** Gives the text as if it had been saved as plain UTF-8 with Unix line ends. */
export function decodeText(bytes: Buffer): { text: string; format: TextFormat } {
  const encoding = detectEncoding(bytes);
  const raw = decode(bytes, encoding);
  return {
    text: raw.replace(/^\uFEFF+/, "").replace(/\r*\n|\r/g, "\n"),
    format: { encoding, bom: raw.startsWith(BOM), newline: raw.includes("\r\n") ? "\r\n" : "\n" },
  };
}

/** For editing in place: line ends are kept, and `encode` reproduces all unedited bytes. */
export function decodeExactly(bytes: Buffer): { text: string; encode(text: string): Buffer } {
  const encoding = detectEncoding(bytes);
  const raw = decode(bytes, encoding);
  if (encoding === "windows-1252") return { text: raw, encode: encodeWindows1252 };
  const text = raw.replace(/^\uFEFF+/, "");
  const marks = raw.slice(0, raw.length - text.length);
  return {
    text,
    encode: (edited) => encodeText(marks + edited, { encoding, bom: false, newline: "\n" }),
  };
}

/** A Windows-1252 file is written as UTF-8, since new text may not fit that encoding. */
export function encodeText(text: string, format: TextFormat): Buffer {
  const raw = (format.bom ? BOM : "") + text.replaceAll("\n", format.newline);
  if (format.encoding === "utf-16le") return Buffer.from(raw, "utf16le");
  if (format.encoding === "utf-16be") return Buffer.from(raw, "utf16le").swap16();
  return Buffer.from(raw);
}

function decode(bytes: Uint8Array, encoding: TextFormat["encoding"]): string {
  const decoder = new TextDecoder(encoding, { ignoreBOM: true });
  // Unless it streams, Node 20 reads Windows-1252 as Latin-1, which has no curly quotes or dashes.
  return decoder.decode(bytes, { stream: true }) + decoder.decode();
}

/** A character that Windows-1252 lacks becomes a question mark. */
function encodeWindows1252(text: string): Buffer {
  const everyByte = Uint8Array.from({ length: 256 }, (_, byte) => byte);
  const characters = decode(everyByte, "windows-1252");
  const byteOf = (character: string): number => characters.indexOf(character);
  return Buffer.from([...text].map((each) => byteOf(characters.includes(each) ? each : "?")));
}

function detectEncoding(bytes: Buffer): TextFormat["encoding"] {
  const [first, second] = bytes;
  if (first === 0xff && second === 0xfe) return "utf-16le";
  if (first === 0xfe && second === 0xff) return "utf-16be";
  // With no byte order mark, UTF-16 still shows as a zero beside an ASCII first letter.
  if (bytes.length % 2 === 0 && first && second === 0) return "utf-16le";
  if (bytes.length % 2 === 0 && first === 0 && second) return "utf-16be";
  return isUtf8(bytes) ? "utf-8" : "windows-1252";
}
