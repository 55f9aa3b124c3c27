// One version of one file, read for its tests and their assertions.

import type { SyntaxNode } from "@lezer/common";
import { blanked, childrenOf, type Source } from "../scope/source.ts";
import type { DeclaredTest, TestLanguage } from "./languages/language.ts";

export interface Assertion {
  text: string;
  /** The text without its layout. */
  shape: string;
  /** It compares only constants, or a thing with itself. */
  isVacuous: boolean;
}

export interface Test extends DeclaredTest {
  file: string;
  line: number;
  /** Tells it from the other tests of its file. */
  key: string;
  /** Its text without comments and strings. */
  bare: string;
  /** Its body without layout. */
  shape: string;
  assertions: Assertion[];
  /** The parser did not understand all of it, so no rule may judge it. */
  isMisread: boolean;
}

const STRINGS = /^(String|RawString|FormatString|TemplateString|StringLiteral|TextBlock)$/;
const BLOCKS = /^(Block|Body|Script|SwitchBody|SwitchBlock)$/;
const ASSERTION_WORD =
  /^(assert(True|Equals?|That|NotNull|_eq|_ne)?|expect|should|require|self|t|pass|\w*Equal|to(Be\w*)?|be|not|is|true|True|None|nil|null|Assert(ions)?|await|if|Error|Errorf|Fatal|Fatalf)$/;
const SELF_COMPARISON =
  /^(?![\w.]*[nN]ot)[\w.]*(?:[eE]quals?|_eq!|Same|\.is|Is)\((.+),\1\)$|^expect\((.+)\)\.to(?:Be|\w*Equal)\(\2\)$|^assert(.+)==\3$/;
const ALWAYS = /^if\s*\(?\s*(true|True|1)\s*\)?\s*[:{]?\s*/;

/** Removes what a formatter may change. */
export function shapeOf(code: string): string {
  return code
    .replace(/[\s;]+/g, "")
    .replace(/,(?=[)\]}])/g, "")
    .replaceAll("'", '"');
}

export function wordsIn(code: string): string[] {
  return code.match(/[A-Za-z_$][\w$]*/g) ?? [];
}

export class Code {
  readonly tests: Test[];
  /** The text with its comments and strings blanked. */
  readonly bare: string;
  /** The code that is not test code, without comments and strings. */
  readonly program: string;
  readonly programWithStrings: string;
  private readonly inlineTests: SyntaxNode[];

  constructor(
    readonly file: string,
    readonly language: TestLanguage,
    readonly source: Source,
    readonly isTestFile: boolean,
  ) {
    const strings = source.nodes.filter(({ name }) => STRINGS.test(name));
    this.bare = blanked(source.code, strings);
    this.inlineTests = isTestFile ? [] : (language.inlineTests?.(source) ?? []);
    this.program = isTestFile ? "" : blanked(this.bare, this.inlineTests);
    this.programWithStrings = isTestFile ? "" : blanked(source.code, this.inlineTests);
    this.tests = isTestFile || language.inlineTests ? this.readTests() : [];
  }

  isTestCode(position: number): boolean {
    return (
      this.isTestFile || this.inlineTests.some(({ from, to }) => from <= position && position < to)
    );
  }

  /** What the program does, apart from its tests, comments, types and layout. */
  get behaviour(): string {
    const inert = this.source.nodes.filter((node) => this.language.isInert?.(node));
    return shapeOf(blanked(this.programWithStrings, this.isTestFile ? [] : inert));
  }

  bareOf({ from, to }: SyntaxNode): string {
    return this.bare.slice(from, to);
  }

  lineOf(position: number): { line: number; text: string } {
    const line = this.source.lineAt(position);
    const start = this.source.text.lastIndexOf("\n", position) + 1;
    return { line, text: /.*/.exec(this.source.text.slice(start))?.[0].trim() ?? "" };
  }

  assertionsIn(within: SyntaxNode, body = within): Assertion[] {
    const statements = new Map<number, SyntaxNode>();
    for (const { index } of this.bareOf(within).matchAll(this.language.assertion)) {
      const statement = this.statementAt(within.from + index, body);
      statements.set(statement.from, statement);
    }
    return [...statements.values()].map((node) => {
      const text = this.source.textOf(node);
      const shape = shapeOf(text);
      // `require` asserts in Go, but called by itself it loads the code under test.
      const bare = this.bareOf(node).replace(/\bok\(/g, "(");
      const isConstant =
        !/\brequire\(/.test(bare) && wordsIn(bare).every((word) => ASSERTION_WORD.test(word));
      const isVacuous = isConstant || SELF_COMPARISON.test(shape);
      return { text, shape, isVacuous };
    });
  }

  /** In `if got != want { t.Error(…) }`, the whole `if` is the assertion. */
  private statementAt(position: number, body: SyntaxNode): SyntaxNode {
    let node = this.source.top.resolveInner(position, 1);
    const isBody = (): boolean => node.from <= body.from && node.to >= body.to;
    while (node.parent && !BLOCKS.test(node.parent.name) && !isBody()) node = node.parent;
    const owner = node.parent?.parent;
    const onlyFails = /^(\w+\.)?(Error|Fatal|Fail|fail|throw|raise|panic)/.test(this.bareOf(node));
    return onlyFails && owner && owner.from > body.from ? owner : node;
  }

  private readTests(): Test[] {
    const { source, file } = this;
    const errors = source.nodes.filter(({ type }) => type.isError);
    const seen = new Map<string, number>();
    return this.language.tests(source).map((declared) => {
      const { name, suite, node, body } = declared;
      const title = `${suite} ${name}`;
      seen.set(title, (seen.get(title) ?? 0) + 1);
      return {
        ...declared,
        skip: declared.skip ?? this.skippingStatement(body),
        file,
        line: source.lineAt(node.from),
        key: `${title} ${seen.get(title)}`,
        bare: this.bareOf(body),
        shape: shapeOf(source.textOf(body)),
        assertions: this.assertionsIn(node, body),
        isMisread: errors.some(({ from }) => node.from <= from && from <= node.to),
      };
    });
  }

  /** A statement that always skips the test, or returns before its end. */
  private skippingStatement(body: SyntaxNode): string | undefined {
    const statements = (BLOCKS.test(body.name) ? childrenOf(body) : [body])
      .map((node) => this.source.textOf(node).trim())
      .filter((text) => /\w/.test(text));
    return statements.find((statement, at) => {
      const plain = statement.replace(ALWAYS, "");
      if (/^return Ok\b/.test(plain) && at === statements.length - 1) return false;
      const returnsEarly =
        /^return\s*(None|done\(\))?[;\s}]*$/.test(plain) && at < statements.length - 1;
      return returnsEarly || this.language.skipCall.test(plain);
    });
  }
}
