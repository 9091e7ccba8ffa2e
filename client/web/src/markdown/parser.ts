import MarkdownIt, { type InlineState, type Token } from "markdown-it";

export interface Parsed {
  /** Without its fences. */
  readonly frontMatter: string | null;
  /** How many lines come before those that the tokens count. */
  readonly firstLine: number;
  readonly tokens: Token[];
}

const LONGEST_TEXT: number = 500_000;
const MOST_BLOCKS: number = 100_000;
const MOST_MILLISECONDS: number = 2000;
const LONGEST_WIKI_LINK: number = 1024;

/** Reads `[[target#heading|label]]`, and the same after a `!`. */
function wikiLink(state: InlineState, isSilent: boolean): boolean {
  if (!state.src.startsWith("[[", state.pos) && !state.src.startsWith("![[", state.pos)) return false;
  const rest = state.src.slice(state.pos, Math.min(state.posMax, state.pos + LONGEST_WIKI_LINK));
  const match = /^(!?)\[\[([^[\]\n]+)\]\](?!\()/.exec(rest);
  if (match === null) return false;
  if (!isSilent) state.push(match[1] === "" ? "wiki_link" : "wiki_embed", "", 0).content = match[2] ?? "";
  state.pos += match[0].length;
  return true;
}

const parser: MarkdownIt = new MarkdownIt({ html: false, linkify: true, breaks: true });
parser.inline.ruler.before("link", "wiki_link", wikiLink);
// Otherwise a file name such as `notes.md` would be a link to a host.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

let deadline: number = 0;

/** A rule that matches nothing. Some texts take the parser quadratic time, and this ends it. */
function watchClock(): false {
  if (Date.now() > deadline) throw new RangeError("The text takes too long.");
  return false;
}

parser.block.ruler.before("table", "clock", watchClock);
parser.inline.ruler.before("text", "clock", watchClock);
// One table can make millions of cells, with no rule between them.
parser.block.State = class extends parser.block.State {
  override push(type: string, tag: string, nesting: -1 | 0 | 1): Token {
    if (this.tokens.length >= MOST_BLOCKS) throw new RangeError("The text has too many blocks.");
    return super.push(type, tag, nesting);
  }
};

/** Null if the text would hold up the page. It has line feeds only. */
export function parse(text: string): Parsed | null {
  if (text.length > LONGEST_TEXT) return null;
  const end = text.startsWith("---\n") ? /\n---(\n|$)/.exec(text) : null;
  const head = end === null ? "" : text.slice(0, end.index + end[0].length);
  deadline = Date.now() + MOST_MILLISECONDS;
  try {
    return {
      frontMatter: end === null ? null : text.slice(4, end.index),
      firstLine: head.split("\n").length - 1,
      tokens: parser.parse(text.slice(head.length), {}),
    };
  } catch (error) {
    if (error instanceof RangeError) return null;
    throw error;
  }
}

/** Ticks or clears the task that starts in this line, counted from 0. */
export function withTask(text: string, line: number, isDone: boolean): string {
  const lines = text.split("\n");
  return lines.with(line, (lines[line] ?? "").replace(/\[[ xX]\]/, isDone ? "[x]" : "[ ]")).join("\n");
}
