import NotewrapCrypto
import NotewrapProtocol
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// The folder's `.notewrap` file. Without it, an unmounted disk would look like the deletion of every note.
package struct Marker {
    var vault: Digest
    /// The state of the vault that the files were last made to show.
    var revision: Position
    var generation: RandomID
    /// The ID of the device that wrote it, whose later uploads the files may hold already.
    var device: String
    /// Set while files are being brought up to this later revision, which some of them may show already.
    var upTo: Int?
    /// Some files may be kept back by rules that only the device's state has.
    var keepsBack: Bool = false
    /// Some notes of that revision were left out, so a file at a note's path may never have been that note.
    var isPartial: Bool = false

    /// How the names of a device's temporary files begin. It deletes no others.
    static func temporaryPrefix(of device: String) -> Bytes { NotePath.temporaryPrefix + Bytes("\(device)-".utf8) }

    /// Nil if the folder has no marker.
    static func read(in root: any FolderDirectory) throws -> Marker? {
        try root.smallFile(NotePath.markerName, limit: 4096).map(parse)
    }

    package static func parse(_ bytes: Bytes) throws -> Marker {
        let json = try? JSON(parsing: bytes)
        func field<Value: FixedBytes>(_ name: String) -> Value? {
            json?[name]?.string.flatMap(Bytes.init(hex:)).flatMap(Value.init)
        }
        guard json?["version"]?.number ?? 1 <= 1 else {
            throw VaultError(
                .newerFormat,
                "A newer version of Notewrap wrote the folder's .notewrap marker. Nothing was changed. Upgrade to sync it."
            )
        }
        guard json?["version"] == 1, let vault: Digest = field("vault"), let sequence = json?["revision"]?.number,
            (0...ByteReader.largestNumber).contains(sequence), let hash: Digest = field("entry"),
            let generation: RandomID = field("generation"), let device = json?["device"]?.string
        else {
            throw VaultError(
                .folderMissing, "The folder's .notewrap marker is damaged. Nothing was changed. Delete that file.")
        }
        return Marker(
            vault: vault, revision: Position(sequence: sequence, hash: hash), generation: generation, device: device,
            upTo: json?["upTo"]?.number, keepsBack: json?["keepsBack"] == .bool(true),
            isPartial: json?["partial"] == .bool(true))
    }

    func write(in root: any FolderDirectory, replacing: Bool) throws {
        let fields: JSON = [
            "version": 1, "vault": .string(vault.description), "revision": .number(revision.sequence),
            "entry": .string(revision.hash.description), "generation": .string(generation.description),
            "device": .string(device),
        ]
        let optional = [
            upTo.map { JSON.Field("upTo", .number($0)) }, keepsBack ? JSON.Field("keepsBack", .bool(true)) : nil,
            isPartial ? JSON.Field("partial", .bool(true)) : nil,
        ]
        let json = JSON.object((fields.fields ?? []) + optional.compactMap { $0 })
        let temporary = Self.temporaryPrefix(of: device) + Bytes("marker".utf8)
        try? root.remove(temporary)
        try root.create(temporary, as: NewFile(isFlushed: true)) { try $0(Bytes((json.text + "\n").utf8)[...]) }
        if replacing {
            try root.rename(temporary, over: NotePath.markerName)
        } else {
            try root.rename(temporary, to: NotePath.markerName)
        }
        try root.flush(everything: false)
    }
}
