#!/usr/bin/python3
"""Gets the notes out of a device's or a relay's backup, by docs/formats.md and with none of Notewrap's code.

It holds everything in memory, and refuses a backup with any damage. `notewrap extract` does better on both counts.
"""
import argparse
import hashlib
import hmac
import json
import os
import sys
import unicodedata
from types import SimpleNamespace as Record

import zstandard
from argon2.low_level import Type, hash_secret_raw
from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric import ed25519, x25519
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

GENESIS, KEYRING, CHANGE, CHECKPOINT, PRUNE, LEAVE = range(6)
BLOB, ENTRY, ATTACHMENT, DIFFERENCE, NOWHERE = range(5)
TEXT_LIMIT, CHAIN_LIMIT = 4 << 20, 100
ZERO, PIECE, CROCKFORD = bytes(32), 917_504, "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
RELAY_MAGIC, VERSIONS = b"notewrap-relay-backup\n", (1, 2)


class Bad(Exception):
    """Something breaks a rule. In a change, that makes only the change invalid."""


class Missing(Exception):
    """The backup lacks a body, a slot or a blob."""


def require(condition, cause):
    if not condition:
        raise Bad(cause)


class Input:
    def __init__(self, data):
        self.data, self.at = data, 0

    def raw(self, count):
        require(self.at + count <= len(self.data), "ends early")
        self.at += count
        return self.data[self.at - count:self.at]

    def byte(self, most=255):
        value = self.raw(1)[0]
        require(value <= most, "unknown tag")
        return value

    def varint(self):
        value = 0
        for shift in range(0, 70, 7):
            byte = self.byte()
            value |= (byte & 127) << shift
            if byte < 128:
                require((byte or not shift) and value < 1 << 64, "number not in its shortest form")
                return value
        raise Bad("number not in its shortest form")

    def number(self, most=1 << 53):
        value = self.varint()
        require(value <= most, "over a limit")
        return value

    def signed(self):
        value = self.varint()
        return (value >> 1) ^ -(value & 1)

    def bytes(self, most=1 << 53):
        return self.raw(self.number(most))

    def hash(self):
        return self.raw(32)

    def list(self, item, most=1 << 53):
        return [item() for _ in range(self.number(most))]

    def optional(self, item):
        return item() if self.byte(1) else None


def decode(data, parse):
    source = Input(data)
    value = parse(source)
    require(source.at == len(data), "bytes follow the end")
    return value


# Cryptography

def number(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)


def sized(data):
    return number(len(data)) + data


def H(data):
    return hashlib.sha256(data).digest()


def L(label, *fields):
    return b"".join(sized(number(f) if isinstance(f, int) else f) for f in (b"notewrap/1/" + label.encode(), *fields))


def extract(salt, material):
    return hmac.digest(salt, material, "sha256")


def expand(key, info, count, algorithm="sha256"):
    output = block = b""
    while len(output) < count:
        block = hmac.digest(key, block + info + bytes([len(output) // max(len(block), 1) + 1]), algorithm)
        output += block
    return output[:count]


def K(secret, label, *fields):
    return expand(extract(b"", secret), L(label, *fields), 32)


def public(key):
    return key.public_key().public_bytes(Encoding.Raw, PublicFormat.Raw)


def is_signed(key, signature, message):
    try:
        ed25519.Ed25519PublicKey.from_public_bytes(key).verify(signature, message)
        return True
    except (InvalidSignature, ValueError):
        return False


def gcm_open(key, nonce, sealed):
    try:
        return AESGCM(key).decrypt(nonce, sealed, None)
    except (InvalidTag, ValueError):
        raise Bad("wrong tag") from None


def cobblestone(key, salt, context):
    """The cipher's key, the nonce of each chunk, and the commitment."""
    keys = expand(key, b"c2sp.org/chunked-encryption@v1+AEAD_AES_256_GCM\0" + salt + context, 76, "sha512")
    return keys[:32], lambda i: (int.from_bytes(keys[32:44], "big") ^ i).to_bytes(12, "big"), keys[44:]


def decompress(data, size, prefix=None):
    """Gives at most one byte too many."""
    earlier = prefix and zstandard.ZstdCompressionDict(prefix, dict_type=zstandard.DICT_TYPE_RAWCONTENT)
    try:
        return zstandard.ZstdDecompressor(earlier).stream_reader(data, read_across_frames=True).read(size + 1)
    except zstandard.ZstdError:
        raise Bad("not zstd") from None


def unseal(cek, purpose, vault, epoch, name, sealed, most):
    key, nonce, commitment = cobblestone(K(cek, purpose + "-key"), sealed[:24], L(purpose, vault, epoch, name))
    require(hmac.compare_digest(commitment, sealed[24:56]), "sealed under another key or context")
    starts = range(56, len(sealed) + 1, 16_400)
    envelope = Input(b"".join(gcm_open(key, nonce(i), sealed[at:at + 16_400]) for i, at in enumerate(starts)))
    is_zstd, size, data = envelope.byte(1), envelope.number(most), envelope.bytes()
    require(not any(envelope.data[envelope.at:]), "padding is not zero")
    if is_zstd:
        data = decompress(data, size)
    require(len(data) == size, "wrong size in envelope")
    return data


def hpke(suite, salt, label, material):
    """RFC 9180's LabeledExtract, as a function that does LabeledExpand with the result."""
    key = extract(salt, b"HPKE-v1" + suite + label + material)
    prefix = b"HPKE-v1" + suite
    return Record(key=key, expand=lambda name, info, n: expand(key, bytes([0, n]) + prefix + name + info, n))


def hpke_key(secret, account):
    seed = hpke(b"KEM\0\x20", b"", b"dkp_prk", K(secret, "hpke-key", account)).expand(b"sk", b"", 32)
    return x25519.X25519PrivateKey.from_private_bytes(seed)


def hpke_schedule(agreed, encapsulated, recipient, info):
    suite = b"HPKE\0\x20\0\x01\0\x02"
    shared = hpke(b"KEM\0\x20", b"", b"eae_prk", agreed).expand(b"shared_secret", encapsulated + recipient, 32)
    context = b"\0" + hpke(suite, b"", b"psk_id_hash", b"").key + hpke(suite, b"", b"info_hash", info).key
    secret = hpke(suite, shared, b"secret", b"")
    return secret.expand(b"key", context, 32), secret.expand(b"base_nonce", context, 12)


def signing_key(secret, account):
    return ed25519.Ed25519PrivateKey.from_private_bytes(K(secret, "signing-key", account))


def member_secret(credential, account, passwords):
    if "recoveryCode" in credential:
        letters = credential["recoveryCode"].upper().translate(str.maketrans("OIL", "011", " -\r\n"))
        require(len(letters) == 40 and set(letters) <= set(CROCKFORD), "typo in the recovery code")
        code = sum(CROCKFORD.index(c) << 5 * (39 - i) for i, c in enumerate(letters)).to_bytes(25, "big")
        require(H(L("recovery-checksum", code[:20]))[:5] == code[20:], "typo in the recovery code")
        return K(code[:20], "recovery-code")
    salt, memory, passes, lanes, rounds = passwords
    password, salt = unicodedata.normalize("NFC", credential["password"]).encode(), H(L("password-salt", account, salt))
    if credential.get("kdf") == "pbkdf2":
        require(600_000 <= rounds <= 10_000_000, "password costs out of range")
        return hashlib.pbkdf2_hmac("sha256", password, salt, rounds)
    require(65_536 <= memory <= 1_048_576 and 3 <= passes <= 16 and 4 <= lanes <= 16, "password costs out of range")
    return hash_secret_raw(password, salt, passes, memory, lanes, 32, Type.ID)


# Structures

def header(s):
    start = s.at
    require((version := s.byte()) in VERSIONS, "entry of another version")
    h = Record(version=version, kind=s.byte(5), sequence=s.number(), previous=s.hash(), keyring=s.hash(),
               writer=s.hash(), id=s.raw(16), body=s.hash(), blobs=s.list(s.hash, 256))
    h.signed, h.signature = s.data[start:s.at], s.raw(64)
    h.hash = H(L("header-hash", h.signed + h.signature))
    return h


def keyring(s):
    def member():
        tag = s.byte(4)
        kind = tag % 4
        return Record(kind=kind, is_read_only=tag == 4, key=s.hash(), slot=s.hash(),
                      enrolment=s.raw(64 if kind else 0))
    ring = Record(epoch=s.number(), commitment=s.hash(), passwords=(s.raw(16), *(s.number() for _ in range(4))))
    members = s.list(member, 200)
    ring.members = {m.key: m for m in members}
    require(len(ring.members) == len(members), "member listed twice")
    return ring


def blob(s):
    return Record(hash=s.hash(), id=s.raw(16), epoch=s.number(), size=s.number(4 << 20))


def change_body(s):
    return Record(time=s.signed(), data=s.bytes(), blobs=s.list(lambda: blob(s), 256), tail=s.bytes())


def content(s):
    return Record(hash=s.hash(), size=s.number(16 << 30))


def container(s, last=NOWHERE):
    c = Record(tag=s.byte(last))
    if c.tag in (BLOB, ATTACHMENT):
        c.blob = blob(s)
    elif c.tag == ENTRY:
        c.sequence = s.number()
    elif c.tag == DIFFERENCE:
        c.base, c.result, c.holder, c.offset, c.size = (
            content(s), content(s), container(s, ENTRY), s.number(), s.number(4 << 20))
        require(all(0 < text.size <= TEXT_LIMIT for text in (c.base, c.result)), "over a limit")
    return c


def manifest(s, version):
    """The changes. Each content in them has `pieces`, and each piece a `container` and an `offset`."""
    is_old = version == 1
    containers = s.list(lambda: container(s, ENTRY if is_old else NOWHERE), 500_000)

    bases, text_blobs = [], {}

    def place(part, whole):
        index = s.number()
        require(index < len(containers), "no such container")
        c = containers[index]
        piece = Record(hash=part.hash, size=part.size, container=c, offset=s.number())
        if c.tag in (DIFFERENCE, NOWHERE):
            require(part == whole and not piece.offset and (c.tag == NOWHERE or c.result == whole),
                    "not the whole content")
        if c.tag == DIFFERENCE:
            bases.append(c.base.size)
        holder = c.holder if c.tag == DIFFERENCE else c
        if holder.tag == BLOB and not is_old:
            require(text_blobs.setdefault(holder.blob.hash, holder.blob) == holder.blob, "one blob in two ways")
        return piece

    def stored(whole):
        if whole.size <= PIECE:
            require(whole.size or whole.hash == H(b""), "wrong content hash")
            pieces = [place(whole, whole)] if whole.size else []
        else:
            pieces = s.list(lambda: place(content(s), whole))
            sizes = [piece.size for piece in pieces]
            require((len(pieces) == 1 and pieces[0].container.tag in (DIFFERENCE, NOWHERE))
                    or (sum(sizes) == whole.size and 1 <= min(sizes) and max(sizes) <= PIECE
                        and min(sizes[:-1]) >= 65_536), "wrong chunk sizes")
        sorts = {piece.container.tag in (ATTACHMENT, NOWHERE) for piece in pieces}
        require(len(sorts) < 2, "part text and part attachment")
        require(is_old or True in sorts or whole.size <= TEXT_LIMIT, "text too long")
        return Record(content=whole, pieces=pieces, is_attachment=True in sorts)

    def path():
        names = (value := s.bytes(4096)).split(b"/")
        require(len(names) <= 128 and b"\0" not in value and not any(
            n in (b"", b".", b"..", b".notewrap") or len(n) > 255 or n.startswith(b".notewrap-tmp-")
            for n in names), "bad path")
        return value

    def note_version():
        where, bits = path(), s.byte(2 if is_old else 130)
        require(bits % 128 <= 2, "unknown tag")
        whole, time, conflict_of = content(s), s.signed(), s.optional(lambda: s.raw(16))
        require(bits % 128 != 2 or not whole.size, "folder with content")
        return Record(path=where, kind=bits % 128, is_private=bits >= 128, time=time, conflict_of=conflict_of,
                      stored=stored(whole))

    def change():
        note, fate = s.raw(16), s.byte(1 if is_old else 2)
        return Record(note=note, version=note_version() if fate == 1 else None, path=path() if fate == 2 else None,
                      parents=s.list(lambda: stored(content(s)), 16 if is_old else 50_000), drafts=s.list(s.hash, 32))

    changes = (s.list(change, 500_000), s.list(s.hash))[0]
    require(sum(bases) <= 256 << 20, "over a limit")
    return changes


def snapshot(s):
    value = Record(account=s.bytes(128), vault=s.hash(), head=(s.number(), s.hash()), writer=s.hash(),
                   epoch=s.number(), id=s.raw(16), sealed=s.bytes())
    value.signed, value.signature = s.data[:s.at], s.raw(64)
    return value


def read_frames(data):
    require(data.startswith(b"NWBACKUP"), "not a backup")
    require(data[8:9] <= b"\x02", "newer version")
    s, frames = Input(data), []
    while s.at < len(data):
        head = s.raw(54)
        require(head[:8] == b"NWBACKUP" and head[8] in VERSIONS and head[9] <= 4 and H(head[:46])[:8] == head[46:],
                "damaged frame head")
        frames.append((head[9], s.raw(int.from_bytes(head[10:14], "big"))))
        require(H(frames[-1][1]) == head[14:46], "damaged payload")
    require(frames[-1] == (4, number(len(frames) - 1)), "no end frame, or a wrong count")
    snapshots, headers, objects = ([*dict.fromkeys(p for k, p in frames if k == kind)] for kind in range(3))
    require(snapshots, "no snapshot")
    first = decode(snapshots[0], snapshot)
    return Record(version=data[8], account=first.account, head=first.head, snapshot=first, objects=objects,
                  headers=sorted((decode(h, header) for h in headers), key=lambda h: h.sequence))


def read_relay_records(data, name):
    s, accounts = Input(data[len(RELAY_MAGIC):-32]), []
    require(s.byte() <= 2, "newer version")
    require(H(data[:-32]) == data[-32:], "wrong checksum")
    while size := int.from_bytes(s.raw(4), "big"):
        r = Input(s.raw(size))
        kind = r.byte(7)
        require(accounts or kind in (1, 2, 7), "record of no account")
        if kind == 2:
            account, _, _, _, head = r.bytes(128), r.number(), r.optional(r.number), r.hash(), (r.number(), r.hash())
            accounts.append(Record(account=account, head=head, snapshot=None, headers=[], objects=[]))
        elif kind == 4:
            accounts[-1].objects += r.list(r.bytes)
        elif kind == 5:
            accounts[-1].headers.append(header(r))
            accounts[-1].objects.append(r.optional(r.bytes) or b"")
        elif kind == 6:
            accounts[-1].objects.append((r.hash(), r.number(), r.optional(r.number), r.bytes())[-1])
    chosen = [a for a in accounts if name is None or a.account == name.lower().encode()]
    require(len(chosen) == 1, "name one of the backup's accounts")
    return chosen[0]


class Vault:
    def __init__(self, backup):
        self.backup, self.log, self.objects = backup, backup.headers, {H(o): o for o in [b"", *backup.objects]}
        self.rings, self.prunes, self.keys, self.opened, self.ignored = [], [], {}, {}, []
        self.verify_log()

    def object(self, name, what):
        if name not in self.objects:
            raise Missing(f"missing {what}")
        return self.objects[name]

    def verify_log(self):
        require(self.log and self.log[0].kind == GENESIS and not self.log[0].blobs and self.log[0].body == H(b""),
                "no genesis")
        self.id, previous, latest, departed = self.log[0].hash, ZERO, ZERO, set()
        for sequence, h in enumerate(self.log):
            require(h.sequence == sequence, "entry missing")
            require(h.previous == previous, "wrong previous hash")
            require(h.version >= self.log[max(sequence - 1, 0)].version, "older version after a newer")
            require(h.keyring == latest, "names another keyring")
            if sequence == 1:
                require(h.kind == KEYRING and h.writer == self.log[0].writer, "not the founder's keyring")
            elif sequence:
                writer = self.rings[-1].members.get(h.writer)
                require(writer and h.writer not in departed, "writer is no member")
                require(h.kind != GENESIS and bool(writer.kind) == (h.kind in (KEYRING, PRUNE)), "wrong sort of writer")
                require(h.kind == LEAVE or not writer.is_read_only, "writer is read-only")
            require(is_signed(h.writer, h.signature, L("header", h.signed)), "wrong signature")
            require(h.kind not in (KEYRING, LEAVE) or not h.blobs, "may not add blobs")
            require(len(self.objects.get(h.body, b"")) <= (400_000 if h.kind == KEYRING else 65_536), "body too long")
            if h.kind == KEYRING:
                self.add_keyring(h, departed)
                departed = set()
            elif h.kind == PRUNE:
                cut, lists = decode(self.object(h.body, "body"), lambda s: (s.number(), s.list(s.hash, 256)))
                require((self.prunes[-1].cut if self.prunes else 0) < cut < sequence - 1, "wrong cut")
                require(lists == h.blobs, "keep lists are not the entry's blobs")
                self.prunes.append(Record(sequence=sequence, cut=cut, lists=lists))
            elif h.kind == LEAVE:
                require(h.body == H(b""), "leave with a body")
                departed.add(h.writer)
            h.epoch, previous = self.rings[-1].epoch if self.rings else 0, h.hash
            latest = h.hash if h.kind in (GENESIS, KEYRING) else latest
        require(self.rings and self.backup.head == (len(self.log) - 1, previous), "log does not end at the head")

    def add_keyring(self, h, departed):
        ring, sealed = decode(self.object(h.body, "body"), lambda s: (keyring(s), s.bytes()))
        ring.sealed, ring.id = sealed, h.id
        old = self.rings[-1] if self.rings else Record(epoch=0, commitment=ZERO, members={})
        credentials = {m.key for m in ring.members.values() if m.kind}
        require(credentials and (old.epoch or h.writer in credentials), "no credential")
        require(h.version > 1 or not any(m.is_read_only for m in ring.members.values()), "read-only in version 1")
        require(not departed & ring.members.keys(), "keeps a device that has left")
        if ring.epoch == old.epoch > 0:
            require(ring.commitment == old.commitment, "new key without a new epoch")
            require(old.members.keys() <= ring.members.keys(), "removal without a new epoch")
        else:
            require(ring.epoch == old.epoch + 1 and ring.commitment != old.commitment, "wrong epoch")
        for m in ring.members.values():
            if known := old.members.get(m.key):
                require((known.kind, known.is_read_only, known.enrolment) == (m.kind, m.is_read_only, m.enrolment),
                        "alters a member")
            elif m.kind:
                require(is_signed(m.key, m.enrolment, L("enrolment", self.id)), "enrolment is not for this vault")
        self.rings.append(ring)

    def unlock(self, credential):
        ring, account = self.rings[-1], self.backup.account
        secret = member_secret(credential, account, ring.passwords)
        member = ring.members.get(public(signing_key(secret, account)))
        require(member and member.kind, "credential is no member")
        slot = json.loads(self.object(member.slot, "slot"))
        if "hpkeEncHex" in slot:
            key, encapsulated = hpke_key(secret, account), bytes.fromhex(slot["hpkeEncHex"])
            agreed = key.exchange(x25519.X25519PublicKey.from_public_bytes(encapsulated))
            opener = hpke_schedule(agreed, encapsulated, public(key), L("slot", self.id, ring.epoch, member.key))
        else:
            opener = K(secret, "kek"), bytes.fromhex(slot["kekIvHex"])
        cek = gcm_open(*opener, bytes.fromhex(slot["wrappedKeyHex"]))
        for epoch, ring in sorted({r.epoch: r for r in self.rings}.items(), reverse=True):
            require(K(cek, "commitment", self.id, epoch) == ring.commitment, "key does not fit its commitment")
            self.keys[epoch] = cek
            details, cek = decode(self.unseal("keyring", epoch, ring.id, ring.sealed, 400_000), lambda s: (
                s.list(lambda: (s.bytes(200), s.raw(96), s.signed(), s.bytes(1023))), s.optional(s.hash)))
            require(len(details) == len(ring.members) and (cek is None) == (epoch == 1), "sealed part does not fit")

    def unseal(self, purpose, epoch, name, sealed, most=1 << 20):
        require(epoch in self.keys, "unknown epoch")
        return unseal(self.keys[epoch], purpose, self.id, epoch, name, sealed, most)

    def open_blob(self, b):
        if (key := (b.hash, b.id, b.epoch, b.size)) not in self.opened:
            data = self.unseal("blob", b.epoch, b.id, self.object(b.hash, "blob"), b.size)
            require(len(data) == b.size, "blob is shorter than its reference")
            self.opened[key] = data
        return self.opened[key]

    def is_in_vault(self, name, sequence):
        added = [h.sequence for h in self.log[:sequence + 1] if name in h.blobs]
        for prune in self.prunes:
            kept = b"".join(self.object(part, "keep list") for part in prune.lists)
            if name not in {kept[at:at + 32] for at in range(0, len(kept), 32)}:
                added = [s for s in added if s >= prune.sequence]
        return bool(added)

    def bytes_of(self, stored, before, data):
        """A content's bytes. `before` is the note's version until then, and `data` that of the entry."""
        def read(c, offset, size):
            part = (data if c.tag == ENTRY else self.open_blob(c.blob))[offset:offset + size]
            require(len(part) == size, "piece outside its container")
            return part

        def piece_bytes(piece):
            c = piece.container
            if c.tag == NOWHERE:
                raise Missing("content has no place")
            if c.tag != DIFFERENCE:
                return read(c, piece.offset, piece.size)
            require(before and before.stored.content == c.base and not before.stored.is_attachment, "wrong base")
            require(before.depth < CHAIN_LIMIT, "too many differences in a row")
            if before.fault:
                raise before.fault
            return decompress(read(c.holder, c.offset, c.size), piece.size, before.data)

        parts = [piece_bytes(piece) for piece in stored.pieces]
        whole = b"".join(parts)
        require([H(part) for part in parts] == [piece.hash for piece in stored.pieces]
                and H(whole) == stored.content.hash, "wrong content hash")
        return whole

    def apply(self, notes, version, body, require_visible, is_change):
        """The notes after a manifest, each with its bytes, or with the `fault` that keeps them from being read."""
        require(sum(b.size for b in body.blobs) <= 128 << 20, "over a limit")
        for b in body.blobs:
            require_visible(Record(tag=BLOB, blob=b))
        encoded = b"".join(map(self.open_blob, body.blobs)) + body.tail
        changes, notes = decode(encoded, lambda s: manifest(s, version)), dict(notes)
        require(len({c.note for c in changes}) == len(changes), "changes a note twice")
        for c in changes:
            require(c.version or is_change, "deletion in a list of notes")
            before, v = notes.pop(c.note, None), c.version
            for stored in c.parents + ([v.stored] if v else []):
                for place in (piece.container for piece in stored.pieces if piece.container.tag != NOWHERE):
                    require(is_change or place.tag != DIFFERENCE, "difference in a list of notes")
                    require_visible(place.holder if place.tag == DIFFERENCE else place)
            # In version 1, wrong bytes make the entry invalid. Since then they damage only that version of the note.
            for parent in c.parents if version == 1 else []:
                self.bytes_of(parent, before, body.data)
            if v:
                is_difference = any(piece.container.tag == DIFFERENCE for piece in v.stored.pieces)
                v.data, v.fault, v.depth = None, None, before.depth + 1 if is_difference and before else 0
                try:
                    v.data = self.bytes_of(v.stored, before, body.data)
                except (Bad, Missing) as cause:
                    if version == 1:
                        raise
                    v.fault = cause
                notes[c.note] = v
        kinds = {v.path: v.kind for v in notes.values()}
        require(len(kinds) == len(notes), "two notes at one path")
        require(all(kinds.get(p[:i], 2) == 2 for p in kinds for i, c in enumerate(p) if c == 47), "note inside a file")
        return notes

    def apply_entry(self, notes, h):
        """The revision that a change or a checkpoint leads to, and the notes then."""
        is_change = h.kind == CHANGE
        plain = self.unseal("change" if is_change else "checkpoint", h.epoch, h.id, self.object(h.body, "body"))
        revision, body = decode(plain, lambda s: (h.sequence if is_change else s.number(), change_body(s)))

        def require_visible(c):
            if c.tag == ENTRY:
                require(is_change and c.sequence == h.sequence, "cites another entry's body")
            else:
                require(1 <= c.blob.epoch <= h.epoch and self.is_in_vault(c.blob.hash, h.sequence),
                        "blob is not in the vault")

        return revision, self.apply(notes if is_change else {}, h.version, body, require_visible, is_change)

    def replay(self):
        done, notes = 0, {}
        if self.prunes:
            checkpoint = self.log[self.prunes[-1].sequence - 1]
            require(checkpoint.kind == CHECKPOINT, "prune without a checkpoint")
            done, notes = self.apply_entry({}, checkpoint)
            require(done == self.prunes[-1].cut, "checkpoint is not of the cut")
        is_known = True
        for h in self.log[done + 1:]:
            try:
                if h.kind == (CHANGE if is_known else CHECKPOINT):
                    revision, after = self.apply_entry(notes, h)
                    if is_known or revision == h.sequence - 1:
                        notes, is_known = after, True
            except Bad as cause:
                self.ignored.append((h.sequence, str(cause)))
            except Missing as cause:
                is_known, lack = False, cause
        if not is_known:
            raise lack
        return notes

    def read_snapshot(self, s):
        rings = [r for r in self.rings if r.epoch == s.epoch and s.writer in r.members]
        require(rings and not rings[0].members[s.writer].kind, "snapshot is not by a device")
        require(s.vault == self.id and is_signed(s.writer, s.signature, L("backup-snapshot", s.signed)),
                "snapshot is not signed")
        plain = self.unseal("backup", s.epoch, s.id, s.sealed)
        _, index = decode(plain, lambda r: (r.signed(), r.list(lambda: blob(r), 256)))

        def require_visible(c):
            require(c.tag != ENTRY, "cites another entry's body")

        return self.apply({}, self.backup.version, Record(blobs=index, tail=b"", data=b""), require_visible, False)


def read(data, credential, account=None):
    """The notes, and the invalid entries with their causes."""
    backup = read_relay_records(data, account) if data.startswith(RELAY_MAGIC) else read_frames(data)
    vault = Vault(backup)
    vault.unlock(credential)
    notes = vault.read_snapshot(backup.snapshot) if backup.snapshot else vault.replay()
    for note in notes.values():
        if note.fault:
            raise note.fault
    return list(notes.values()), vault.ignored


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("directory", help="must not exist yet")
    parser.add_argument("--account")
    parser.add_argument("--kdf", choices=["argon2id", "pbkdf2"])
    secrets = parser.add_mutually_exclusive_group(required=True)
    secrets.add_argument("--password-file")
    secrets.add_argument("--recovery-code-file")
    options = parser.parse_args()
    with open(options.password_file or options.recovery_code_file, encoding="utf-8-sig") as file:
        secret = file.read().removesuffix("\n")
    with open(options.source, "rb") as file:
        credential = {"password" if options.password_file else "recoveryCode": secret, "kdf": options.kdf}
        notes, ignored = read(file.read(), credential, options.account)
    for sequence, cause in ignored:
        print(f"warning: entry {sequence} is invalid: {cause}", file=sys.stderr)
    os.mkdir(options.directory, 0o700)
    for note in sorted(notes, key=lambda note: note.path):
        path = os.path.join(os.fsencode(options.directory), note.path)
        mode = (0o777 if note.kind else 0o666) & (0o700 if note.is_private else 0o777)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        if note.kind == 2:
            os.mkdir(path, mode)
        else:
            with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
                file.write(note.data)


if __name__ == "__main__":
    try:
        main()
    except (Bad, Missing, OSError) as error:
        sys.exit(f"error: {error}")
