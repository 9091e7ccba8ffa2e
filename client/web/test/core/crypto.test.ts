// Other people's vectors.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Bytes } from "../../src/core/api";
import { Cobblestone } from "../../src/core/crypto/cobblestone";
import { deriveKeyPair, hpkeOpen, hpkeSeal } from "../../src/core/crypto/hpke";
import { aesKey, aesOpen, hkdf, pbkdf2, verifies, x25519 } from "../../src/core/crypto/primitives";
import { type PasskeyProfile, unwrapWithPasskey, wrapWithPasskey } from "../../src/core/keys/records";
import { EMPTY, fromBase64url, fromHex, fromUtf8, hex, isZero, utf8 } from "../../src/core/support/bytes";
import { FormatError, unlessMalformed } from "../../src/core/support/errors";
import { bodyOf, random } from "./support/browser";
import { testWithData } from "./support/data";

type Case<Fields extends string, Numbers extends string> = Record<Fields | "result", string> &
  Record<Numbers | "tcId", number>;

interface Group {
  readonly keySize?: number;
  readonly ivSize?: number;
  readonly publicKey?: { readonly pk: string };
}

/** @param isAccepted Null for a case that is not of our parameters, or on which either answer is right. */
function wycheproof<Fields extends string, Numbers extends string = never>(
  file: string,
  isAccepted: (item: Case<Fields, Numbers>, group: Group) => Promise<boolean | null>,
): void {
  type Suite = { testGroups: (Group & { tests: Case<Fields, Numbers>[] })[] };
  testWithData<Suite>(`Wycheproof's ${file} cases hold`, `wycheproof/${file}_test.json`, async ({ testGroups }) => {
    let count = 0;
    for (const group of testGroups) {
      for (const item of group.tests) {
        const outcome = await isAccepted(item, group);
        if (outcome === null) continue;
        assert.equal(outcome, item.result !== "invalid", `case ${item.tcId}`);
        count++;
      }
    }
    assert.ok(count >= 35);
  });
}

function inflate(bytes: Bytes): Promise<Bytes> {
  return bodyOf(new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))));
}

wycheproof<"key" | "ctx" | "ct" | "msgSha512">("c2sp_chunked_encryption_aes_256_gcm", async (item) => {
  const sealed = await inflate(fromHex(item.ct));
  const context = fromHex(item.ctx);
  const cipher = await unlessMalformed(() => Cobblestone.under(fromHex(item.key)));
  const message = cipher && (await unlessMalformed(() => cipher.open(context, sealed)));
  if (!message) return false;
  assert.equal(hex(new Uint8Array(await crypto.subtle.digest("SHA-512", message))), item.msgSha512);
  assert.deepEqual(await cipher.seal(context, message, (count) => sealed.slice(0, count)), sealed);
  return true;
});

wycheproof<"key" | "iv" | "aad" | "msg" | "ct" | "tag">("aes_gcm", async (item, group) => {
  if (group.keySize !== 256 || group.ivSize !== 96) return null;
  const key = await aesKey(fromHex(item.key));
  const message = await unlessMalformed(() =>
    aesOpen(key, fromHex(item.iv), fromHex(item.ct + item.tag), fromHex(item.aad)),
  );
  return message !== null && hex(message) === item.msg;
});

wycheproof<"ikm" | "salt" | "info" | "okm", "size">("hkdf_sha256", async (item) => {
  const output = await hkdf(fromHex(item.ikm), fromHex(item.info), item.size, fromHex(item.salt)).catch(() => null);
  return output !== null && hex(output) === item.okm;
});

wycheproof<"password" | "salt" | "dk", "iterationCount" | "dkLen">("pbkdf2_hmacsha256", async (item) => {
  return hex(await pbkdf2(fromHex(item.password), fromHex(item.salt), item.iterationCount, item.dkLen)) === item.dk;
});

wycheproof<"msg" | "sig">("ed25519", (item, group) =>
  verifies(group.publicKey?.pk ?? "", fromHex(item.sig), fromHex(item.msg)),
);

wycheproof<"private" | "public" | "shared">("x25519", async (item) => {
  const shared = await unlessMalformed(() => x25519(fromHex(item.private), fromHex(item.public)));
  return isZero(fromHex(item.shared)) ? shared === null : shared !== null && hex(shared) === item.shared;
});

type HpkeVector = Record<"ikmR" | "skR" | "pkR" | "info" | "aad" | "enc" | "ct" | "pt", string>;

testWithData<HpkeVector[]>("HPKE opens another library's messages", "hpke-vectors.json", async (vectors) => {
  assert.ok(vectors.length > 0);
  for (const vector of vectors) {
    const own = await deriveKeyPair(fromHex(vector.ikmR));
    assert.deepEqual([hex(own.secret), hex(own.publicKey)], [vector.skR, vector.pkR]);
    const message = { encapsulated: fromHex(vector.enc), ciphertext: fromHex(vector.ct) };
    assert.equal(hex(await hpkeOpen(own, fromHex(vector.info), message, fromHex(vector.aad))), vector.pt);
  }
});

test("HPKE opens its own messages only with their info, and seals to no key of low order", async () => {
  const own = await deriveKeyPair(random(32));
  const message = await hpkeSeal(own.publicKey, utf8("one"), utf8("secret"), random);
  assert.deepEqual(await hpkeOpen(own, utf8("one"), message), utf8("secret"));
  await assert.rejects(hpkeOpen(own, utf8("two"), message), FormatError);
  await assert.rejects(hpkeSeal(new Uint8Array(32), EMPTY, EMPTY, random), FormatError);
});

interface PasskeyKit {
  readonly valid: Record<string, Record<"record" | "prfOutputHex" | "keyHex", string>>;
  readonly invalidFields: readonly Record<"field" | "value", string>[];
}

testWithData<PasskeyKit>(
  "Passkey Kit's records open, and are written byte for byte",
  "passkey-kit-vectors.json",
  async (kit) => {
    const bytes = (text: string): Bytes => fromBase64url(text) ?? assert.fail(text);
    assert.equal(Object.keys(kit.valid).length, 2);
    for (const { record, prfOutputHex, keyHex } of Object.values(kit.valid)) {
      const fields = JSON.parse(record);
      const { relyingPartyId, prfSalt, hkdfInfo } = fields.profile;
      const profile: PasskeyProfile = { relyingPartyId, prfSalt: bytes(prfSalt), hkdfInfo: bytes(hkdfInfo) };
      const output = fromHex(prfOutputHex);
      assert.equal(hex(await unwrapWithPasskey(utf8(record), output, profile)), keyHex);
      const iv = (): Bytes => fromHex(fields.kekIvHex);
      assert.equal(
        fromUtf8(await wrapWithPasskey(fromHex(keyHex), output, profile, bytes(fields.credentialId), iv)),
        record,
      );
      await assert.rejects(
        unwrapWithPasskey(utf8(record), output, { ...profile, relyingPartyId: "example.org" }),
        FormatError,
      );
      for (const { field, value } of kit.invalidFields) {
        await assert.rejects(
          unwrapWithPasskey(utf8(JSON.stringify({ ...fields, [field]: value })), output, profile),
          FormatError,
        );
      }
    }
  },
);
