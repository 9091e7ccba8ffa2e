import CTSS2
import Glibc
import NotewrapKeyStore
import NotewrapSupport

/// Runs one operation on a TPM, in its turn and within a time limit, and explains what the chip refuses.
package struct TPMCaller: Sendable {
    private static let seconds: Int = 30

    private let address: TPMAddress

    package init(_ address: TPMAddress) { self.address = address }

    package func run<Value: Sendable>(_ body: @escaping @Sendable (TPM) throws -> Value) async throws -> Value {
        let lastTry = ContinuousClock.now + .seconds(Self.seconds - 5)
        return try await offload(seconds: Self.seconds) {
            let turn = TPMTurn(at: address, waitingUntil: lastTry)
            defer { turn.end() }
            var longestPause: UInt32 = 100_000
            while true {
                do {
                    let tpm = try TPM(address)
                    defer { tpm.close() }
                    return try body(tpm)
                } catch let failure as TPM.Failure {
                    // With no resource manager, other programs compete for the chip's three slots.
                    guard nw_is_busy(failure.code), ContinuousClock.now < lastTry else { throw explained(failure) }
                    usleep(.random(in: 0...longestPause))
                    longestPause = min(longestPause * 2, 3_000_000)
                }
            }
        } giveUp: {
            .keyUnavailable(
                "The TPM at \(address.text.printable) did not answer in \(Self.seconds) seconds. Try again.")
        }
    }

    private func explained(_ failure: TPM.Failure) -> KeyStoreError {
        if nw_is_unreachable(failure.code) { return address.absent }
        if nw_is_busy(failure.code) {
            return .keyUnavailable("The TPM has no free slot. Use it through /dev/tpmrm0, or restart it.")
        }
        if nw_is_bad_authorization(failure.code) {
            return .keyUnavailable("The TPM has an owner password, which is not supported. Use another key store.")
        }
        return .keyUnavailable(
            "The TPM refused \(failure.command) with code 0x\(String(failure.code, radix: 16)). "
                + "Look the code up with tpm2_rc_decode.")
    }
}
