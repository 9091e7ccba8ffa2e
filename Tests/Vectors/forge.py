"""Writes vaults and their backups by docs/formats.md, with room to get any one thing wrong. Its secrets are seeded."""
import base64
import json
import random
from types import SimpleNamespace as Record

import zstandard
from cryptography.hazmat.primitives.asymmetric import x25519
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

import read_backup as spec
from read_backup import H, K, L, ZERO, number, public, sized


def listed(items):
    return number(len(items)) + b"".join(items)


def content(data):
    return H(data) + number(len(data))


def envelope(data, size=None, padding=0):
    is_zstd = len(data) > 1016
    packed = bytes([is_zstd]) + number(size or len(data)) + sized(zstandard.compress(data) if is_zstd else data)
    exponent = len(packed).bit_length() - 1
    step = 1024 if len(packed) <= 1024 else 1 << exponent - exponent.bit_length()
    return packed + bytes([padding]) * (-len(packed) % step)


def patch(base, text):
    earlier = zstandard.ZstdCompressionDict(base, dict_type=zstandard.DICT_TYPE_RAWCONTENT)
    return zstandard.ZstdCompressor(dict_data=earlier).compress(text)


def frame(kind, payload, version=1):
    head = b"NWBACKUP" + bytes([version, kind]) + len(payload).to_bytes(4, "big") + H(payload)
    return head + H(head)[:8] + payload


def framed(frames, count=None, version=1):
    return b"".join(frame(*f, version) for f in [*frames, (4, number(count or len(frames)))])


def relay_file(*accounts, version=1):
    records = [b"\x01" + ZERO] + [record for account in accounts for record in account]
    data = spec.RELAY_MAGIC + bytes([version]) + b"".join(len(r).to_bytes(4, "big") + r for r in records) + bytes(4)
    return data + H(data)


class Forge:
    """A vault with a recovery code and a device, whose entry 2 adds a.md and whose entry 3 adds d/b.md."""

    def __init__(self, account=b"ada", memory=65_536, version=1):
        self.version = version
        self.account, self.draw = account, random.Random(account).randbytes
        self.passwords = self.draw(16), memory, 3, 4, 600_000
        self.log, self.blobs, self.keys, self.latest, self.prune = [], {}, [], (0, ZERO), b"\0"
        self.owner, self.device = self.recovery_code(), self.member(0, self.draw(32))
        self.vault = self.append(spec.GENESIS, b"", self.owner).hash
        self.keyring([self.owner, self.device], rotate=True)
        self.a = self.note(b"a.md", b"one\n")
        self.change([self.a], b"one\n")
        self.b = self.note(b"d/b.md", b"two\n", self.blob(b"two\n"))
        self.change([self.b], adds=[self.b.containers[0][1:33]])

    def member(self, kind, secret, kdf=None, credential=None, is_read_only=False):
        key = spec.signing_key(secret, self.account)
        return Record(kind=kind, secret=secret, sign=key.sign, key=public(key), kdf=kdf, credential=credential,
                      recipient=public(spec.hpke_key(secret, self.account)), vault=None,
                      tag=4 if is_read_only else kind)

    def recovery_code(self):
        bits = self.draw(20)
        value = int.from_bytes(bits + H(L("recovery-checksum", bits))[:5], "big")
        text = "".join(spec.CROCKFORD[value >> 5 * i & 31] for i in reversed(range(40)))
        return self.member(2, K(bits, "recovery-code"), {"algorithm": "recovery-code"}, {"recoveryCode": text})

    def password(self, text, kdf):
        credential, salt = {"password": text, "kdf": kdf}, self.passwords[0]
        costs = ({"algorithm": "pbkdf2-sha256", "rounds": 600_000} if kdf == "pbkdf2"
                 else {"algorithm": "argon2id", "memoryKiB": 65_536, "passes": 3, "lanes": 4})
        secret = spec.member_secret(credential, self.account, (salt, 65_536, 3, 4, 600_000))
        return self.member(1, secret, {**costs, "salt": base64.urlsafe_b64encode(salt).decode()[:22]}, credential)

    def seal(self, purpose, name, packed):
        salt, epoch = self.draw(24), len(self.keys)
        key, nonce, commitment = spec.cobblestone(
            K(self.keys[-1], purpose + "-key"), salt, L(purpose, self.vault, epoch, name))
        return salt + commitment + b"".join(AESGCM(key).encrypt(nonce(i), packed[at:at + 16_384], None)
                                            for i, at in enumerate(range(0, len(packed) + 1, 16_384)))

    def append(self, kind, body, signer, name=None, adds=(), previous=None, keyring=None, signature=None):
        signed = (bytes([self.version, kind]) + number(len(self.log))
                  + (previous or (self.log[-1].hash if self.log else ZERO))
                  + (keyring or self.latest[1]) + signer.key + (name or self.draw(16)) + H(body) + listed(adds))
        header = signed + (signature or signer.sign(L("header", signed)))
        entry = Record(kind=kind, header=header, body=body, hash=H(L("header-hash", header)))
        if kind in (spec.GENESIS, spec.KEYRING):
            self.latest = len(self.log), entry.hash
        self.log.append(entry)
        return entry

    def slot(self, member, cek, is_present):
        if member.kind and is_present:
            nonce = self.draw(12)
            fields, key = {"kdf": member.kdf, "kekIvHex": nonce.hex()}, K(member.secret, "kek")
        else:
            ephemeral = x25519.X25519PrivateKey.from_private_bytes(self.draw(32))
            agreed = ephemeral.exchange(x25519.X25519PublicKey.from_public_bytes(member.recipient))
            info = L("slot", self.vault, len(self.keys), member.key)
            key, nonce = spec.hpke_schedule(agreed, public(ephemeral), member.recipient, info)
            fields = {"hpkeEncHex": public(ephemeral).hex()}
        wrapped = AESGCM(key).encrypt(nonce, cek, None).hex()
        return json.dumps({"version": 1, **fields, "wrappedKeyHex": wrapped}, separators=(",", ":")).encode()

    def keyring(self, members, rotate=False, signer=None, wrapped=None, previous=None):
        self.keys += [self.draw(32)] if rotate else []
        signer, name, epoch = signer or self.owner, self.draw(16), len(self.keys)
        self.slots = [self.slot(m, wrapped or self.keys[-1], m is signer or not rotate) for m in members]
        self.ring = (number(epoch) + K(self.keys[-1], "commitment", self.vault, epoch) + self.passwords[0]
                     + b"".join(map(number, self.passwords[1:])) + listed([
                         bytes([m.tag]) + m.key + H(slot) + (m.sign(L("enrolment", m.vault or self.vault)) if m.kind
                                                             else b"") for m, slot in zip(members, self.slots)]))
        details = listed([sized(b"member") + m.recipient + m.sign(L("recipient", self.vault, m.recipient)) + b"\0\0"
                          for m in members])
        secrets = details + (b"\1" + (previous or self.keys[-2]) if epoch > 1 else b"\0")
        self.append(spec.KEYRING, self.ring + sized(self.seal("keyring", name, envelope(secrets))), signer, name)

    def blob(self, data, **options):
        """Stores a blob, and returns it as a container."""
        name = self.draw(16)
        sealed = self.seal("blob", name, envelope(data, **options))
        self.blobs[H(sealed)] = sealed
        return b"\0" + H(sealed) + name + number(len(self.keys)) + number(len(data))

    def attachment(self, data):
        return bytes([spec.ATTACHMENT]) + self.blob(data)[1:]

    def difference(self, base, text, delta, holder=None):
        """A container whose patch is the start of the next entry's data, unless a holder is given."""
        return (bytes([spec.DIFFERENCE]) + content(base) + content(text) + (holder or b"\1" + number(len(self.log)))
                + b"\0" + number(len(delta)))

    def note(self, path, data, container=None, id=None, kind=0, offset=0, chunks=None):
        """A change. Its content is at the start of the next entry's data, unless a container or chunks are given."""
        return Record(id=id or self.draw(16), path=path, data=data, kind=kind, offset=offset, chunks=chunks,
                      parents=[], rescued=None,
                      containers=[self.blob(c) for c in chunks] if chunks
                      else [container or b"\1" + number(len(self.log))] if data else [])

    @staticmethod
    def manifest(notes):
        containers = list(dict.fromkeys(c for n in notes for each in [n, *n.parents] for c in each.containers))

        def pieces(n):
            places = [number(containers.index(c)) + number(n.offset) for c in n.containers]
            return listed([content(c) + p for c, p in zip(n.chunks, places)]) if n.chunks else b"".join(places)

        def change(n):
            rest = listed([content(p.data) + pieces(p) for p in n.parents]) + b"\0"
            if n.path is None:
                return n.id + (b"\2" + sized(n.rescued) if n.rescued else b"\0") + rest
            return n.id + b"\1" + sized(n.path) + bytes([n.kind]) + content(n.data) + b"\0\0" + pieces(n) + rest

        return listed(containers) + listed([change(n) for n in notes]) + b"\0"

    def change(self, notes, data=b"", revision=None, signer=None, time=b"\0", suffix=b"", pack=envelope,
               purpose=None, **header):
        """Appends a change, or with a revision a checkpoint."""
        kind, name = spec.CHANGE if revision is None else spec.CHECKPOINT, self.draw(16)
        plain = (b"" if revision is None else number(revision)) + time + sized(data) + b"\0"
        plain += sized(self.manifest(notes)) + suffix
        sealed = self.seal(purpose or ("change" if revision is None else "checkpoint"), name, pack(plain))
        return self.append(kind, sealed, signer or self.device, name, **header)

    def whole(self):
        """The first two notes with their contents in blobs, and the blob that this adds."""
        a = self.note(b"a.md", b"one\n", self.blob(b"one\n"), self.a.id)
        return [a, self.b], [a.containers[0][1:33]]

    def cut(self, cut, signer=None, kept=None, notes=None, adds=()):
        """Appends a checkpoint of the first two notes and a prune, and drops what that supersedes."""
        notes, adds = (notes, adds) if notes else self.whole()
        self.change(notes, revision=cut, adds=adds)
        kept = b"".join(sorted(kept or self.blobs))
        self.blobs[H(kept)], self.prune = kept, b"\1" + number(len(self.log)) + number(cut)
        self.append(spec.PRUNE, number(cut) + listed([H(kept)]), signer or self.owner, adds=[H(kept)])
        for entry in self.log[:cut + 1]:
            entry.body = None if entry.kind == spec.CHANGE else entry.body

    def head(self):
        return number(len(self.log) - 1) + self.log[-1].hash

    def records(self, without=None):
        chain = self.vault + self.head() + number(self.latest[0]) + self.latest[1] + self.ring + b"\0"
        chain += bytes([2 * (self.log[-1].header[0] - 1) + self.prune[0]]) + self.prune[1:]
        entries = [b"\5" + e.header + (b"\0" if e.body is None else b"\1" + sized(e.body))
                   for i, e in enumerate(self.log) if i != without]
        return [b"\2" + sized(self.account) + b"\0\0" + chain, b"\4" + listed([sized(s) for s in self.slots]), *entries,
                *(b"\6" + name + b"\0\0" + sized(data) for name, data in self.blobs.items())]

    def frames(self, notes, signer=None, signature=None):
        """A device's backup, but for its end frame and parity."""
        name, signer = self.draw(16), signer or self.device
        index = self.blob(self.manifest(notes))
        index_blob = self.blobs.pop(index[1:33])
        signed = (sized(self.account) + self.vault + self.head() + signer.key + number(len(self.keys)) + name
                  + sized(self.seal("backup", name, envelope(b"\0" + listed([index[1:]])))))
        clear = [e.body for e in self.log if e.kind in (spec.KEYRING, spec.PRUNE)]
        core = [(0, signed + (signature or signer.sign(L("backup-snapshot", signed)))),
                *((1, e.header) for e in self.log), *((2, o) for o in [*clear, *self.slots, index_blob])]
        bodies = [e.body for e in self.log if e.kind in (spec.CHANGE, spec.CHECKPOINT) and e.body]
        return core + [(2, o) for o in [*self.blobs.values(), *bodies]] + core
