import NotewrapCrypto
import NotewrapStore
import NotewrapSupport
import NotewrapSystem

/// Keeps a watcher's scan from round to round, and chooses between refreshing it and scanning everything.
package final class Lookout {
    /// What a scan depends on, besides the files.
    private struct Premises: Equatable {
        let rules: Digest
        let seed: UInt64
        let top: FileIdentity
        let born: Int64

        init(_ lens: Scan.Lens) throws {
            let status = try lens.root.status(of: [])
            rules = lens.sieve.digest
            seed = lens.bases.seed.value
            top = FileIdentity(status)
            born = status.born
        }
    }

    let listener: any FolderListener
    private var kept: KeptScan?
    private var premises: Premises?
    /// A scan of everything. It is kept only once it has been taken in, since some checks are made of no other.
    private var fresh: Scan?
    private var isTakingIn: Bool = false

    package init(listener: any FolderListener) { self.listener = listener }

    /// The next look is at everything.
    func forget() { kept = nil }

    func beginIntake() {
        if isTakingIn { forget() }
        isTakingIn = true
    }

    func finishIntake() {
        if let whole = fresh.take() { kept = KeptScan(whole) }
        isTakingIn = false
    }

    /// - Parameter missing: Paths that are about to count as deleted.
    func look(through lens: Scan.Lens, confirming missing: [NotePath]) throws -> Scan {
        let touched = listener.takeTouched()?.union(missing)
        let now = try Premises(lens)
        if exchange(&premises, with: now) == now, let touched, touched.isEmpty || isHeardInFull(lens.root),
            try kept?.refresh(touched, through: lens) == true, let scan = kept?.scan
        {
            if !scan.hasSameFolders { follow(only: scan) }
            return scan
        }
        kept = nil
        let scan = try Scan(through: lens)
        fresh = scan
        follow(only: scan)
        return scan
    }

    /// A share raises no event for another machine's changes. Nor does FUSE for those made underneath it, or through
    /// another spelling of a folder's name.
    private func isHeardInFull(_ root: any FolderDirectory) -> Bool {
        root.traits.isFaithful
            && kept?.scan.mounts.keys.allSatisfy { (try? root.directory($0).traits.isFaithful) == true } == true
    }

    private func follow(only scan: Scan) { listener.stopFollowing { $0 != .root && scan.identities[$0] == nil } }
}
