import NotewrapKeyStore
import NotewrapSupport
import NotewrapTPM
import NotewrapTestSupport
import Testing

@Suite(.needsSoftwareTPM) struct TPMTests {
    private let store: Store
    private let tpm: SoftwareTPM
    private let provider: DriverProvider

    init() async throws {
        store = try await Store(.tpm)
        (tpm, provider) = (try #require(store.tpm), store.relaunched())
    }

    @Test func anotherTPMAndNoTPMAreToldApart() async throws {
        let key = try await provider.loadOrCreateKey()
        try await offload { try tpm.start(chip: "second") }
        await store.expectRefusal(by: provider, saying: "another TPM")
        #expect(try await offload(tpm.handleCount) == 0)
        try await offload(tpm.stop)
        await store.expectRefusal(by: provider, saying: "No TPM")
        try await offload { try tpm.start() }
        #expect(try await provider.loadOrCreateKey() == key)
    }

    @Test func sixteenReadersShareThreeSlotsAndLeaveNoHandle() async throws {
        try await TPMKeyProvider.probe(tcti: tpm.tcti)
        let key = try await provider.loadOrCreateKey()
        try await withThrowingTaskGroup(of: StorageKey?.self) { group in
            for _ in 0..<16 { group.addTask { try await provider.key(id: 1) } }
            for try await read in group { #expect(read == key) }
        }
        #expect(try await offload(tpm.handleCount) == 0)
    }

    @Test func keyNeverCrossesTheBusInTheClear() async throws {
        let key = try await provider.loadOrCreateKey()
        let entry = try #require(Bytes(base64URL: String(store.keyLines()[1].dropFirst(2))))
        let (traffic, primaryName) = (tpm.traffic, Bytes(entry[1...34]))
        #expect(traffic.contains(primaryName.hex), "the log shows what is not encrypted")
        #expect(!traffic.contains(key.bytes.hex))
    }

    @Test func tctiCannotRunACommandOrOverwriteAFile() async throws {
        for tcti in ["", "cmd:true", "libother.so", "swtpm:\0"] {
            await expectInvalid { try await TPMKeyProvider.probe(tcti: tcti) }
        }
        let path = try store.scratch.write("note", "text")
        await expectUnavailable("No TPM") { try await TPMKeyProvider.probe(tcti: "device:" + path) }
        #expect(store.scratch.text("note") == "text")
    }
}
