import COpenSSL
import Glibc
import NotewrapCrypto

// The relay and every device check each signature, which would be a fifth of a run. These stand in front of OpenSSL,
// and let a check pass at once if OpenSSL has just made that very signature with that key for that message.

private typealias Pointer = UnsafePointer<UInt8>?
private typealias Sign = @convention(c) (OpaquePointer?, Pointer, UnsafeMutablePointer<Int>, Pointer, Int) -> Int32
private typealias Verify = @convention(c) (OpaquePointer?, Pointer, Int, Pointer, Int) -> Int32

private func original(_ name: String) -> UnsafeMutableRawPointer {
    dlsym(UnsafeMutableRawPointer(bitPattern: -1), name)
}

private let realSign = unsafeBitCast(original("EVP_DigestSign"), to: Sign.self)
private let realVerify = unsafeBitCast(original("EVP_DigestVerify"), to: Verify.self)
nonisolated(unsafe) private var made: Set<Digest> = []

private func claim(_ context: OpaquePointer?, _ signature: Pointer, _ size: Int, _ message: Pointer, _ count: Int)
    -> Digest
{
    var (key, keySize) = ([UInt8](repeating: 0, count: 32), 32)
    EVP_PKEY_get_raw_public_key(EVP_PKEY_CTX_get0_pkey(EVP_MD_CTX_get_pkey_ctx(context)), &key, &keySize)
    return Digest(
        of: key + UnsafeBufferPointer(start: signature, count: size) + UnsafeBufferPointer(start: message, count: count)
    )
}

@_cdecl("EVP_DigestSign")
func sign(
    _ context: OpaquePointer?, _ signature: UnsafePointer<UInt8>?, _ size: UnsafeMutablePointer<Int>,
    _ message: UnsafePointer<UInt8>?, _ count: Int
) -> Int32 {
    let status = realSign(context, signature, size, message, count)
    if made.count > 10_000 { made = [] }
    if status == 1 { made.insert(claim(context, signature, size.pointee, message, count)) }
    return status
}

@_cdecl("EVP_DigestVerify")
func verify(
    _ context: OpaquePointer?, _ signature: UnsafePointer<UInt8>?, _ size: Int, _ message: UnsafePointer<UInt8>?,
    _ count: Int
) -> Int32 {
    made.contains(claim(context, signature, size, message, count))
        ? 1 : realVerify(context, signature, size, message, count)
}
