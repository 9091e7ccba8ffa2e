import { sameContent, sameVersion, type Version } from "../format/version";

export interface Plan {
  /** Null deletes the note. */
  readonly version: Version | null;
  /** Both sides changed the content. The version has the remote one, which keeps the name if they cannot merge. */
  readonly mergesContents?: true;
}

/**
 * Decides what becomes of one note that two sides may both have changed, as the Swift `Planner` does.
 *
 * @param remote The side that was stored first. Null stands for a note that does not exist.
 */
export function plan(base: Version | null, local: Version | null, remote: Version | null): Plan {
  if (sameVersion(local, base)) return { version: remote };
  if (sameVersion(remote, base)) return { version: local };
  if (sameVersion(local, remote)) return { version: remote };
  if (!local || !remote) return { version: local ?? remote };

  const version: Version = {
    ...remote,
    path: remote.path === base?.path ? local.path : remote.path,
    kind: remote.kind === base?.kind ? local.kind : remote.kind,
    isPrivate: remote.isPrivate === (base?.isPrivate ?? false) ? local.isPrivate : remote.isPrivate,
    conflictOf: remote.conflictOf === (base?.conflictOf ?? null) ? local.conflictOf : remote.conflictOf,
  };
  if (sameContent(local.content, base?.content) || sameContent(local.content, remote.content)) return { version };
  if (!sameContent(remote.content, base?.content)) return { version, mergesContents: true };
  return { version: { ...version, content: local.content, modified: local.modified } };
}
