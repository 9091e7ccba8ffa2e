import COpenSSL
import NotewrapSupport

/// OpenSSL's readers and writers of PEM, on bytes in memory.
enum PEM {
    /// Nil if the bytes have no such object. One that needs a passphrase is refused, and nobody is asked for it.
    static func read(
        _ bytes: Bytes, with reader: (_ input: OpaquePointer, _ passphrase: UnsafeMutableRawPointer?) -> OpaquePointer?
    ) -> OpaquePointer? {
        defer { ERR_clear_error() }
        var noPassphrase: [CChar] = [0]
        return bytes.withUnsafeBytes { buffer in
            guard let input = BIO_new_mem_buf(buffer.baseAddress, Int32(clamping: buffer.count)) else { return nil }
            defer { BIO_free(input) }
            return noPassphrase.withUnsafeMutableBytes { reader(input, $0.baseAddress) }
        }
    }

    static func write(with writer: (_ output: OpaquePointer) -> Int32) throws -> Bytes {
        let output: OpaquePointer = try require(BIO_new(BIO_s_mem()), "BIO_new")
        defer { BIO_free(output) }
        try check(writer(output), "PEM_write_bio")
        var bytes: Bytes = Bytes(repeating: 0, count: BIO_ctrl_pending(output))
        let count: Int32 = Int32(clamping: bytes.count)
        try check(BIO_read(output, &bytes, count), "BIO_read")
        return bytes
    }
}
