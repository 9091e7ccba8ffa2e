import NotewrapSupport

extension Chain {
    /// The chain as if lost entries that changed no member had led to `position`. Only for reading what is left of a
    /// damaged backup: the next entry must still be signed under this keyring, but nothing vouches for the stretch.
    package func skipping(to position: Position) throws -> Chain {
        var reader = ByteReader(encoded)
        _ = try (reader.fixed(vault.bytes.count), Position(from: &reader))
        return try Chain(decoding: vault.bytes + position.encoded + reader.fixed(reader.remaining))
    }
}
