import NotewrapCrypto
import NotewrapSupport

/// The content keys that this device has learnt.
package final class EpochKeys {
    private let state: Cell<[ContentKey]>
    private let vault: Digest
    private let secret: SecretKey<DeviceSecret>
    private let localPast: LocalPast?
    /// It keeps the keys that it has derived.
    private var recent: Sealer?

    init(_ state: Cell<[ContentKey]>, vault: Digest, secret: SecretKey<DeviceSecret>, localPast: LocalPast?) {
        self.state = state
        self.vault = vault
        self.secret = secret
        self.localPast = localPast
    }

    /// The key of epoch N is at N - 1.
    package var all: [ContentKey] { state.value }

    /// The log may have a later one.
    package var latestEpoch: Int { state.value.count }

    /// Epoch 0 is this device's own. Nothing sealed under it leaves the device.
    package func sealer(epoch: Int) throws -> Sealer {
        guard epoch <= latestEpoch else { throw FormatError("epoch \(epoch) is unknown") }
        let key: ContentKey = epoch == 0 ? try localPast?.key ?? secret.derive("local-content") : state.value[epoch - 1]
        if let recent, recent.epoch == epoch, recent.key == key { return recent }
        let sealer = Sealer(vault: epoch == 0 ? localPast?.vault ?? vault : vault, epoch: epoch, key: key)
        recent = sealer
        return sealer
    }

    func learn(_ keys: [ContentKey]) { state.value += keys }

    func forget(after epoch: Int) { state.value = Array(state.value.prefix(epoch)) }
}
