import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import type { Vault } from "../../src/core/api";
import { Session } from "../../src/editing/session";
import { World } from "../core/support/world";
import { wasm } from "../support/wasm";

/** A session on a real vault, with a string in place of the text field. */
class Typist {
  field: string = "";
  generation: number = 0;
  isComposing: boolean = false;
  session!: Session;

  constructor(readonly vault: Vault) {}

  static async on(context: TestContext, text: string): Promise<Typist> {
    const world = await World.with(context, { "a.md": text });
    const typist = new Typist((await world.browser()).vault);
    const [note] = await typist.vault.list();
    const content = await typist.vault.read(note?.id ?? "");
    typist.session = new Session(
      { ...content, text },
      { vault: typist.vault, replacements: wasm.replacements, generation: () => typist.generation },
      {
        isEditing: () => true,
        isComposing: () => typist.isComposing,
        onIncoming: (replacements) => {
          for (const { start, end, text } of replacements.toReversed()) {
            typist.field = typist.field.slice(0, start) + text + typist.field.slice(end);
          }
        },
        onMoved: () => undefined,
        onReplaced: () => assert.fail("The note is still text."),
        onSaveState: () => undefined,
      },
    );
    typist.field = typist.session.text;
    return typist;
  }

  type(old: string, next: string): void {
    this.field = this.field.replace(old, next);
    this.session.edit(this.field);
  }

  /** As another tab would. */
  async writeElsewhere(old: string, next: string): Promise<void> {
    const content = await this.vault.read(this.session.note.id);
    await this.vault.write(content.base, content.text?.replace(old, next) ?? "");
  }

  async texts(): Promise<(string | null)[]> {
    const notes = await this.vault.list();
    return (await Promise.all(notes.map(async (note) => (await this.vault.read(note.id)).text))).sort();
  }
}

test("typing while a save is under way, and while changes come in, loses no word", async (context) => {
  const typist = await Typist.on(context, "mine\r\n\r\nmiddle\r\n\r\ntheirs\r\n");
  for (let round = 0; round < 20; round++) {
    await typist.writeElsewhere("theirs", `t${round} theirs`);
    void typist.session.noteChanged();
    typist.type("mine", `a${round} mine`);
    const saving = typist.session.flush();
    for (let tick = 0; tick < round * 3; tick++) await Promise.resolve();
    typist.type("mine", `b${round} mine`);
    await saving;
  }
  await typist.session.flush();
  const rounds = Array.from({ length: 20 }, (_, round) => round);
  const lines = [
    `${rounds.map((n) => `a${n} b${n} `).join("")}mine`,
    "",
    "middle",
    "",
    `${rounds.map((n) => `t${n} `).join("")}theirs`,
    "",
  ];
  assert.deepEqual(await typist.texts(), [lines.join("\r\n")]);
  assert.equal(typist.field, lines.join("\n"));
});

test("a change waits until an input method is done", async (context) => {
  const typist = await Typist.on(context, "one\n");
  typist.isComposing = true;
  await typist.writeElsewhere("one", "two");
  await typist.session.noteChanged();
  assert.equal(typist.field, "one\n");
  typist.isComposing = false;
  await typist.session.flush();
  assert.equal(typist.field, "two\n");
});

test("typing that cannot be merged goes on in one copy", async (context) => {
  const typist = await Typist.on(context, "one\n");
  await typist.writeElsewhere("one", "two");
  typist.type("one", "three");
  await typist.session.flush();
  typist.type("three", "three four");
  await typist.session.close();
  assert.deepEqual(await typist.texts(), ["three four\n", "two\n"]);
});

test("with its base void, typing never overwrites a change that it has not seen", async (context) => {
  const typist = await Typist.on(context, "one\n");
  await typist.writeElsewhere("one", "two");
  typist.generation++;
  typist.type("one", "three");
  await typist.session.close();
  assert.deepEqual(await typist.texts(), ["three\n", "two\n"]);
});
