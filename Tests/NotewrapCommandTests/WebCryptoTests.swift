import Foundation
import Notewrap
import NotewrapCrypto
import NotewrapKeyStore
import NotewrapSupport
import NotewrapTestSupport
import Testing

struct WebCryptoTests {
    /// The script follows `docs/formats.md`, and shares nothing with the Swift.
    @Test(.needsChromium) func pbkdf2RecordsOpenInBothDirections() async throws {
        let world = try World()
        let a = try world.create(with: world.byPassword + ["--kdf", "pbkdf2"])
        let record = try a.run("credential", "export", a.json("credential", "list").id(where: "kind", is: "password"))
            .checked().text
        let script = """
            (async () => {
              const record = \(record), subtle = crypto.subtle, text = (s) => new TextEncoder().encode(s);
              const unhex = (s) => Uint8Array.from(s.match(/../g), (pair) => parseInt(pair, 16));
              const hex = (b) => [...new Uint8Array(b)].map((n) => n.toString(16).padStart(2, "0")).join("");
              const labelled = (label, ...fields) =>
                Uint8Array.from([text("notewrap/1/" + label), ...fields].flatMap((field) => [field.length, ...field]));
              const stored = Uint8Array.from(atob(record.kdf.salt.replace(/-/g, "+").replace(/_/g, "/")), (c) => c.charCodeAt(0));
              const salt = await subtle.digest("SHA-256", labelled("password-salt", text("ada"), stored));
              const password = await subtle.importKey("raw", text("\(World.password)".normalize()), "PBKDF2", false, ["deriveBits"]);
              const secret = await subtle.deriveBits({ name: "PBKDF2", hash: "SHA-256", salt, iterations: record.kdf.rounds }, password, 256);
              const kek = await subtle.deriveKey(
                { name: "HKDF", hash: "SHA-256", salt: new Uint8Array(), info: labelled("kek") },
                await subtle.importKey("raw", secret, "HKDF", false, ["deriveKey"]),
                { name: "AES-GCM", length: 256 }, false, ["encrypt", "decrypt"]);
              const key = await subtle.decrypt({ name: "AES-GCM", iv: unhex(record.kekIvHex) }, kek, unhex(record.wrappedKeyHex));
              const iv = crypto.getRandomValues(new Uint8Array(12));
              const wrappedKeyHex = hex(await subtle.encrypt({ name: "AES-GCM", iv }, kek, key));
              return hex(key) + " " + JSON.stringify({ ...record, kekIvHex: hex(iv), wrappedKeyHex });
            })()
            """
        let answer = try Chromium().evaluate(script).split(separator: " ")

        let home = URL(filePath: a.home)
        let vault = try await Vault.open(directory: home) { try FileKeyProvider(directory: home, namespace: $1) }
        let (chain, account, key) = try await vault.online {
            ($0.store.log.chain, $0.store.identity.account, $0.store.log.keys.all[0])
        }
        #expect(answer[0] == key.encoded.hex)
        let keys = try await Credential.password(World.password, algorithm: .pbkdf2).candidates(
            account: account, passwords: chain.keyring.passwords, passkeys: [])
        #expect(!record.contains(answer[1]))
        #expect(try keys[0].open(Bytes(answer[1].utf8), keyring: chain.keyring, vault: chain.vault).key == key)
    }
}
