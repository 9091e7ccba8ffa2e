// What the user can do to notes and folders, with the questions that each needs.

import { go } from "../app/routes";
import { type Note, VaultError } from "../core/api";
import { asNotePath, extensionOf, folderOf, inFolder, nameOf, titleOf } from "../notes/paths";
import { ask, askName } from "../ui/dialogs";
import { h } from "../ui/dom";
import { toast } from "../ui/toast";
import { counted } from "../ui/words";
import type { Context } from "./context";

const LARGEST_FILE: number = 256 << 20;
const MOVE_HINT: string = "A slash puts it in a folder.";

export function newNote(context: Context, folder: string, name: string = ""): void {
  const action = async (chosen: string): Promise<void> => {
    const { note } = await context.vault.create(inFolder(folder, asNotePath(chosen)), "");
    go({ view: "note", id: note.id, isEditing: true });
  };
  askName({ title: "New note", submit: "Create", value: name, action });
}

export function newFolder(context: Context, folder: string): void {
  const action = async (name: string): Promise<void> => {
    await context.vault.createFolder(inFolder(folder, name));
    go({ view: "folder", path: inFolder(folder, name) });
  };
  askName({ title: "New folder", submit: "Create", action });
}

export function renameNote(context: Context, note: Note): void {
  const action = async (path: string): Promise<void> => {
    // A field cannot hold every name exactly, so one that was left alone is not sent back.
    if (path === note.path.replace(/[\r\n]/g, "").trim()) return;
    await context.vault.rename(note.id, extensionOf(note.path) === "md" ? asNotePath(path) : path);
  };
  askName({ title: "Rename or move", submit: "Rename", value: note.path, hint: MOVE_HINT, action });
}

export function renameFolder(context: Context, folder: string): void {
  const action = async (path: string): Promise<void> => {
    if (path !== folder) await context.vault.renameFolder(folder, path);
    go({ view: "folder", path }, "replace");
  };
  askName({ title: "Rename or move the folder", submit: "Rename", value: folder, hint: MOVE_HINT, action });
}

export async function deleteNote(context: Context, note: Note): Promise<void> {
  go({ view: "folder", path: folderOf(note.path) }, "replace");
  await context.vault.delete(note.id);
  toast(`Moved “${titleOf(note.path)}” to the trash.`, { label: "Undo", run: () => undelete(context, note) });
}

export function deleteFolder(context: Context, folder: string): void {
  const notes = context.catalogue.all().filter((note) => note.kind !== "folder" && note.path.startsWith(`${folder}/`));
  const action = async (): Promise<void> => {
    await context.vault.deleteFolder(folder);
    go({ view: "folder", path: folderOf(folder) }, "replace");
  };
  ask(
    `Delete “${nameOf(folder)}”?`,
    { submit: "Delete", look: "danger", action },
    h("p", {}, `It holds ${counted(notes.length, "file")}, which will go to the trash on every device.`),
  );
}

export async function undelete(context: Context, deleted: Pick<Note, "id" | "path">): Promise<void> {
  const restore = async (path: string): Promise<void> => {
    const note = await context.vault.undelete(deleted.id, path);
    go({ view: "note", id: note.id });
  };
  try {
    await restore(deleted.path);
  } catch (error) {
    if (!(error instanceof VaultError) || error.code !== "path_taken") throw error;
    const value = context.catalogue.freePath(deleted.path);
    askName({
      title: "Restore it under another name",
      submit: "Restore",
      value,
      hint: "Its old name is taken.",
      action: restore,
    });
  }
}

export async function addFile(context: Context, folder: string, file: File): Promise<Note> {
  if (file.size > LARGEST_FILE) {
    throw new VaultError("invalid_input", `“${file.name}” is over 256 MiB. Add it from a Linux device.`);
  }
  const bytes = new Uint8Array(await file.arrayBuffer());
  const name = file.name.replace(/[/\p{Cc}]/gu, " ").replace(/^[.\s]+/, "") || "File";
  return (await context.vault.create(context.catalogue.freePath(inFolder(folder, name)), bytes)).note;
}
