// A text field knows only line feeds. These keep a note's own line endings, and its byte order mark, through an edit.

const MARK: string = "\ufeff";

/** The text as a text field holds it. */
export function shown(text: string): string {
  return (text.startsWith(MARK) ? text.slice(1) : text).replace(/\r\n?/g, "\n");
}

function usualEnding(text: string): string {
  const counts = new Map<string, number>([["\n", 0]]);
  for (const ending of text.match(/\r\n?|\n/g) ?? []) counts.set(ending, (counts.get(ending) ?? 0) + 1);
  return [...counts].reduce((best, next) => (next[1] > best[1] ? next : best))[0];
}

/** The position in `text` that is `count` shown characters after `start`. */
function advance(text: string, start: number, count: number): number {
  let position = start;
  for (let passed = 0; passed < count; passed++) position += text.startsWith("\r\n", position) ? 2 : 1;
  return position;
}

/** Keeps a CR and a LF that meet from becoming one line ending. */
function joined(first: string, second: string): string {
  return first.endsWith("\r") && second.startsWith("\n") ? `${first}\r${second}` : first + second;
}

/** Makes in `text` the one change that turns `shown(text)` into `edited`. New lines get the text's usual ending. */
export function withEdit(text: string, edited: string): string {
  const start = text.startsWith(MARK) ? 1 : 0;
  if (!text.includes("\r")) return text.slice(0, start) + edited;
  const old = shown(text);
  const shorter = Math.min(old.length, edited.length);
  let head = 0;
  while (head < shorter && old[head] === edited[head]) head++;
  let tail = 0;
  while (tail < shorter - head && old[old.length - 1 - tail] === edited[edited.length - 1 - tail]) tail++;

  const from = advance(text, start, head);
  const to = advance(text, from, old.length - head - tail);
  const inserted = edited.slice(head, edited.length - tail).replaceAll("\n", usualEnding(text));
  return joined(joined(text.slice(0, from), inserted), text.slice(to));
}
