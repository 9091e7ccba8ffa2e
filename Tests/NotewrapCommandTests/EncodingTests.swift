import NotewrapSupport
import NotewrapSystem
import Testing

/// Foundation does the work, and is more lenient than the formats allow.
struct EncodingTests {
    @Test(
        arguments: [([], ""), ([0xfb], "-w"), ([0xfb, 0xff], "-_8"), ([0x66, 0x6f, 0x6f], "Zm9v")] as [(Bytes, String)])
    func base64URLIsUnpadded(bytes: Bytes, text: String) {
        #expect(bytes.base64URL == text)
        #expect(Bytes(base64URL: text) == bytes)
    }

    @Test(arguments: ["+/8", "-_8=", "-_9", "A", "====", "AAAA====", "Zm9v\n", " Zm9v", "Zm9é"])
    func base64URLHasOneSpelling(_ text: String) { #expect(Bytes(base64URL: text) == nil) }

    @Test(
        arguments: [[0xff, 0xfe, 0x61, 0, 0x62], [0xff, 0xfe, 0, 0xd8], [0xfe, 0xff, 0xdc, 0, 0, 0x61]] as [Bytes])
    func damagedUTF16IsRefused(_ file: Bytes) { #expect(throws: FormatError.self) { try file.decodedTextFile() } }

    @Test(
        arguments: [
            (.min, "1970-01-01T00:00:00Z"), (951_868_799_999, "2000-02-29T23:59:59Z"), (.max, "9999-12-31T23:59:59Z"),
        ] as [(Int64, String)])
    func anyMomentHasATimestamp(milliseconds: Int64, text: String) {
        #expect(timestamp(milliseconds: milliseconds) == text)
    }
}
