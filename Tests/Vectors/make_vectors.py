#!/usr/bin/python3
"""Writes the vectors and vectors.json. Add to them; a released vector's bytes and outcome never change."""
import json
from functools import partial
from pathlib import Path

from forge import Forge, content, envelope, framed, listed, patch, relay_file
from read_backup import H, LEAVE, NOWHERE, sized

HERE = Path(__file__).parent
A, B = {"a.md": b"one\n"}, {"d/b.md": b"two\n"}
BOTH, LATER, UNSENT = {**A, **B}, {"c.md": b"three\n"}, {"unsent.md": b"new\n"}
vectors = []


def add(name, outcome, cause, files, data, credential, **more):
    (HERE / "backups").mkdir(exist_ok=True)
    (HERE / "backups" / name).write_bytes(data)
    vectors.append({"file": "backups/" + name, "outcome": outcome, "cause": cause, "credential": credential, **more,
                    "files": {path: H(text).hex() for path, text in files.items()}})


def relay(name, outcome, cause, files, *steps, without=None, **options):
    """A relay's backup after these steps. The last may return the member whose credential is to be tried."""
    f = Forge(**options)
    last = [step(f) for step in steps][-1] if steps else None
    credential = getattr(last, "credential", f.owner.credential)
    add("relay-" + name, outcome, cause, files, relay_file(f.records(without), version=f.version), credential)


def device(name, outcome, cause, files, finish=lambda f, frames: framed(frames), extra=None, **options):
    """A device's backup with one unsent note."""
    f = Forge()
    notes = f.whole()[0] + [f.note(b"unsent.md", b"new\n", f.blob(b"new\n"))] + ([extra(f)] if extra else [])
    frames = f.frames(notes, **{option: value(f) for option, value in options.items()})
    add("device-" + name, outcome, cause, files, finish(f, frames), f.owner.credential)


def later(f, **options):
    return f.change([f.note(b"c.md", b"three\n")], b"three\n", **options)


def enrol(make, **options):
    def step(f):
        member = make(f)
        f.keyring([f.owner, f.device, member], **options)
        return member
    return step


def flip(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1:]


def sound_backups():
    relay("plain", "opens", "", BOTH)
    relay("argon2id", "opens", "", BOTH, enrol(lambda f: f.password("cafe\u0301 otter quietly juggles", "argon2id")))
    relay("pbkdf2", "opens", "", BOTH, enrol(lambda f: f.password("marble otter quietly juggles", "pbkdf2")))
    relay("hpke-slot-after-rotation", "opens", "", BOTH, enrol(Forge.recovery_code, rotate=True))
    relay("rename-and-delete", "opens", "", {"a.md": b"two\n"}, lambda f: f.change(
        [f.note(b"a.md", b"two\n", f.b.containers[0], f.b.id), f.note(None, b"", id=f.a.id)]))
    chunks = [b"x" * 900_000, b"y" * 20_000]

    def chunked(f):
        note = f.note(b"big", b"".join(chunks), chunks=chunks)
        f.change([note], adds=[c[1:33] for c in note.containers])
    relay("chunks", "opens", "", {**BOTH, "big": b"".join(chunks)}, chunked)
    relay("pruned", "opens", "", {**BOTH, **LATER}, later, lambda f: f.cut(3))

    def checkpoint(f):
        notes, adds = f.whole()
        f.change(notes, revision=3, adds=adds)
    relay("checkpoint-over-a-missing-body", "opens", "", BOTH, checkpoint, lambda f: setattr(f.log[2], "body", None))
    relay("false-checkpoint", "opens", "", BOTH, lambda f: f.change([f.b], revision=3))
    f, other = Forge(), Forge(b"bob")
    later(other)
    add("relay-two-accounts", "opens", "", {**BOTH, **LATER}, relay_file(f.records(), other.records()),
        other.owner.credential, account="bob")
    device("plain", "opens", "", {**BOTH, **UNSENT})


def invalid_changes():
    def ignored(name, cause, make=lambda f: [], data=b"", **options):
        # The sound note beside the fault must be ignored with it.
        relay(name, "ignores", cause, BOTH, lambda f: f.change([f.note(b"fine.md", b""), *make(f)], data, **options))

    for name, path in [("parent", b"../x"), ("absolute", b"/x"), ("nul", b"x\0"), ("marker", b"d/.notewrap"),
                       ("long-name", b"x" * 256)]:
        ignored("path-" + name, "bad path", lambda f: [f.note(path, b"")])
    ignored("path-taken", "two notes at one path", lambda f: [f.note(b"a.md", b"")])
    ignored("path-inside-a-file", "note inside a file", lambda f: [f.note(b"a.md/x", b"")])
    ignored("note-twice", "changes a note twice", lambda f: [f.note(p, b"", id=f.a.id) for p in (b"x", b"y")])
    ignored("folder-with-content", "folder with content", lambda f: [f.note(b"x", b"x", kind=2)], b"x")
    ignored("unknown-kind", "unknown tag", lambda f: [f.note(b"x", b"", kind=3)])
    ignored("content-hash", "wrong content hash", lambda f: [f.note(b"x", b"x")], b"y")
    ignored("piece-outside", "piece outside its container", lambda f: [f.note(b"x", b"x", offset=1)], b"x")
    ignored("another-body", "cites another entry's body", lambda f: [f.note(b"x", b"one\n", f.a.containers[0])])
    ignored("blob-never-added", "blob is not in the vault", lambda f: [f.note(b"x", b"x", f.blob(b"x"))])
    ignored("padding", "padding is not zero", pack=partial(envelope, padding=1))
    ignored("envelope-size", "wrong size in envelope", pack=partial(envelope, size=1000))
    ignored("purpose", "sealed under another key or context", purpose="checkpoint")
    ignored("long-number", "number not in its shortest form", time=b"\x80\0")
    ignored("trailing-byte", "bytes follow the end", suffix=b"\0")

    def short_chunk(f):
        chunks = [b"x" * 65_535, b"y" * 900_000]
        note = f.note(b"big", b"".join(chunks), chunks=chunks)
        f.change([note], adds=[c[1:33] for c in note.containers])
    relay("short-chunk", "ignores", "wrong chunk sizes", BOTH, short_chunk)


def broken_logs():
    def broken(name, cause, *steps, files=BOTH, **options):
        relay(name, "damaged", cause, files, *steps, **options)

    def stranger(f):
        return f.member(0, bytes(32))

    def foreign(f):
        member = f.recovery_code()
        member.vault = bytes(32)
        f.keyring([f.owner, f.device, member])

    def keep_slots(step):
        def keeping(f):
            slots = f.slots
            step(f)
            f.slots = slots
        return keeping

    broken("signature", "wrong signature", lambda f: later(f, signature=f.device.sign(b"")))
    broken("previous", "wrong previous hash", lambda f: later(f, previous=f.log[2].hash))
    broken("stale-keyring", "names another keyring", lambda f: later(f, keyring=f.vault))
    broken("stranger", "writer is no member", lambda f: later(f, signer=stranger(f)))
    broken("revoked-writer", "writer is no member", lambda f: f.keyring([f.owner], rotate=True), later)
    broken("writer-has-left", "writer is no member", lambda f: f.append(LEAVE, b"", f.device), later)
    broken("change-by-credential", "wrong sort of writer", lambda f: later(f, signer=f.owner))
    broken("keyring-by-device", "wrong sort of writer",
           keep_slots(lambda f: f.keyring([f.owner, f.device], signer=f.device)))
    broken("prune-by-device", "wrong sort of writer", lambda f: f.cut(3, signer=f.device))
    broken("cut-past-checkpoint", "wrong cut", lambda f: f.cut(4), files={})
    broken("removal-in-one-epoch", "removal without a new epoch", keep_slots(lambda f: f.keyring([f.owner])))
    broken("no-credential", "no credential", keep_slots(lambda f: f.keyring([f.device], rotate=True)))
    broken("foreign-enrolment", "enrolment is not for this vault", keep_slots(foreign))
    broken("entry-dropped", "entry missing", without=2, files=B)
    broken("last-entry-dropped", "log does not end at the head", later, without=4)
    broken("no-genesis", "no genesis", without=0, files={})
    broken("body-altered", "missing body", lambda f: setattr(f.log[3], "body", flip(f.log[3].body, 99)), files=A)
    broken("blob-missing", "missing blob", lambda f: f.blobs.clear(), files=A)
    broken("slot-missing", "missing slot", lambda f: f.slots.pop(0) and None, files={})
    broken("slot-of-another-key", "key does not fit its commitment",
           lambda f: f.keyring([f.owner, f.device], wrapped=bytes(32)), files={})
    broken("previous-key", "key does not fit its commitment",
           lambda f: f.keyring([f.owner, f.device], rotate=True, previous=bytes(32)), files={})
    broken("cheap-password", "password costs out of range",
           enrol(lambda f: f.password("marble otter quietly juggles", "argon2id")), memory=8, files={})

    relay("stranger-credential", "refused", "credential is no member", {}, Forge.recovery_code)

    def removed(f):
        member = enrol(Forge.recovery_code)(f)
        f.keyring([f.owner, f.device], rotate=True)
        return member
    relay("removed-credential", "refused", "credential is no member", {}, removed)
    f = Forge()
    add("relay-checksum", "damaged", "wrong checksum", BOTH, relay_file(f.records())[:-32] + bytes(32),
        f.owner.credential)
    add("relay-newer", "newer", "newer version", {}, relay_file(f.records(), version=255), f.owner.credential)


def broken_device_backups():
    everything = {**BOTH, **UNSENT}

    def flip_last_blob(f, frames, has_parity=False):
        blob = list(f.blobs.values())[-1]
        data = framed(frames + [(3, listed([content(blob)]) + sized(blob))] * has_parity)
        return flip(data, data.index(blob) + 99)

    device("newer", "newer", "newer version", {}, lambda f, frames: framed(frames, version=255))
    device("frame-head", "damaged", "damaged frame head", everything, lambda f, frames: flip(framed(frames), 12))
    device("blob", "damaged", "damaged payload", BOTH, flip_last_blob)
    device("blob-with-parity", "damaged", "damaged payload", everything, partial(flip_last_blob, has_parity=True))
    device("cut-short", "damaged", "ends early", everything, lambda f, frames: framed(frames)[:-2000])
    device("no-end", "damaged", "no end frame, or a wrong count", everything, lambda f, frames: framed(frames)[:-55])
    device("count", "damaged", "no end frame, or a wrong count", everything, lambda f, frames: framed(frames, 99))
    device("snapshot-signature", "damaged", "snapshot is not signed", BOTH, signature=lambda f: f.device.sign(b""))
    device("snapshot-stranger", "damaged", "snapshot is not by a device", BOTH, signer=lambda f: f.member(0, bytes(32)))
    device("index-path", "damaged", "bad path", BOTH, extra=lambda f: f.note(b"../x", b""))
    device("index-deletion", "damaged", "deletion in a list of notes", BOTH, extra=lambda f: f.note(None, b""))
    device("index-hash", "damaged", "wrong content hash", everything, extra=lambda f: f.note(b"x", b"x", f.blob(b"y")))


def writing(version):
    return lambda f: setattr(f, "version", version)


def rises_in_version():
    def remove_a(f):
        f.change([f.note(None, b"", id=f.a.id)])

    def rotate(f):
        f.keyring([f.owner, f.device], rotate=True)

    relay("moved-on", "opens", "", BOTH, writing(2), rotate)
    relay("moved-back", "damaged", "older version after a newer", BOTH, writing(2), rotate, writing(1), remove_a)


def version_2():
    long = b"".join(b"Line %d of a long text.\n" % n for n in range(400))
    longer, picture = long + b"And one more.\n", b"\x89PNG\0" + bytes(range(256))

    def new(name, outcome, cause, files, *steps):
        relay("2-" + name, outcome, cause, files, writing(2), *steps)

    def write(f, note, data=b""):
        f.change([note], data, adds=[c[1:33] for c in note.containers if c[0] in (0, 2)])

    def begin(f):
        write(f, f.note(b"a.md", long, f.blob(long), f.a.id))

    def differ(base=long, text=longer, result=None, **options):
        def step(f):
            delta = patch(base, text)
            note = f.note(b"a.md", result or text, f.difference(base, result or text, delta), f.a.id)
            f.change([note], delta, **options)
        return step

    def differ_in_blob(f):
        holder = f.blob(delta := patch(long, longer))
        f.change([f.note(b"a.md", longer, f.difference(long, longer, delta, holder), f.a.id)], adds=[holder[1:33]])

    def prune(f):
        note = f.note(b"a.md", long, f.blob(long), f.a.id)
        f.cut(4, notes=[note, f.b], adds=[note.containers[0][1:33]])

    def attach(data=picture, stored=picture):
        return lambda f: write(f, f.note(b"a.md", data, f.attachment(stored), f.a.id))

    def keep_parents(f):
        texts = [bytes([65 + n]) for n in range(17)]
        note = f.note(None, b"")
        note.rescued, note.parents = b"gone.md", [f.note(None, text, offset=n) for n, text in enumerate(texts)]
        f.change([note], b"".join(texts))

    def private(f):
        f.change([f.note(b"d", b"", kind=130), f.note(b"key", b"k", kind=128)], b"k")

    def add_reader(f):
        f.reader = f.member(0, f.draw(32), is_read_only=True)
        f.keyring([f.owner, f.device, f.reader])

    def promote(f):
        f.reader.tag, slots = 0, f.slots
        f.keyring([f.owner, f.device, f.reader])
        f.slots = slots

    def mixed(f):
        chunks = [b"x" * 900_000, b"y" * 20_000]
        note = f.note(b"big", b"".join(chunks), chunks=chunks)
        note.containers[1] = b"\2" + note.containers[1][1:]
        write(f, note)

    def too_long(f):
        chunks = [b"x" * 900_000] * 5
        write(f, f.note(b"big", b"".join(chunks), chunks=chunks))

    def lose_blob(f):
        f.blobs.popitem()

    def falsify(f):
        f.change([f.note(b"a.md", b"x", id=f.a.id)], b"y")

    def mend(f):
        f.change([f.note(b"a.md", b"one\n", id=f.a.id)], b"one\n")

    with_long, with_longer = {**B, "a.md": long}, {**B, "a.md": longer}
    new("attachment", "opens", "", {**B, "a.md": picture}, attach())
    new("difference", "opens", "", with_longer, begin, differ())
    new("difference-in-a-blob", "opens", "", with_longer, begin, differ_in_blob)
    relay("2-difference-from-version-1", "opens", "", with_longer, begin, writing(2), differ())
    new("difference-after-a-cut", "opens", "", with_longer, begin, differ(), prune)
    new("private", "opens", "", {**BOTH, "key": b"k"}, private)
    new("rescued-parents", "opens", "", BOTH, keep_parents)
    new("reader-leaves", "opens", "", BOTH, add_reader, lambda f: f.append(LEAVE, b"", f.reader))
    new("damage-replaced", "opens", "", BOTH, falsify, mend)

    new("text-and-attachment", "ignores", "part text and part attachment", BOTH, mixed)
    new("text-too-long", "ignores", "text too long", BOTH, too_long)
    new("difference-of-another-text", "ignores", "not the whole content", with_long, begin, lambda f: f.change(
        [f.note(b"a.md", b"other", f.difference(long, longer, b"x"), f.a.id)], b"x"))
    relay("private-in-version-1", "ignores", "unknown tag", BOTH, private)
    relay("attachment-in-version-1", "ignores", "unknown tag", BOTH, attach())

    new("text-hash", "damaged", "wrong content hash", BOTH, falsify)
    new("attachment-hash", "damaged", "wrong content hash", B, attach(stored=flip(picture, 9)))
    new("attachment-missing", "damaged", "missing blob", B, attach(), lose_blob)
    new("nowhere", "damaged", "content has no place", B,
        lambda f: f.change([f.note(b"a.md", picture, bytes([NOWHERE]), f.a.id)]))
    new("difference-base", "damaged", "wrong base", with_long, begin, differ(base=long + b"?"))
    new("difference-hash", "damaged", "wrong content hash", with_long, begin, differ(result=flip(longer, 9)))
    new("reader-writes", "damaged", "writer is read-only", BOTH, add_reader, lambda f: later(f, signer=f.reader))
    new("reader-promoted", "damaged", "alters a member", BOTH, add_reader, promote)

    f = Forge(version=2)
    notes = f.whole()[0] + [f.note(b"picture", picture, f.attachment(picture), kind=128)]
    add("device-2-plain", "opens", "", {**BOTH, "picture": picture}, framed(f.frames(notes), version=2),
        f.owner.credential)


if __name__ == "__main__":
    for group in (sound_backups, invalid_changes, broken_logs, broken_device_backups, rises_in_version, version_2):
        group()
    (HERE / "vectors.json").write_text("[\n" + ",\n".join(map(json.dumps, vectors)) + "\n]\n")
