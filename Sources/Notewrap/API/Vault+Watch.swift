/// What happened while a vault was watched.
@nonexhaustive public enum WatchEvent: Sendable {
    /// A sync finished. ``SyncReport/changedPaths`` names the notes to show again.
    case synced(SyncReport)
    /// A sync failed in a way that may pass, such as a lost network. Watching goes on.
    case interrupted(VaultError)
}

extension Vault {
    /// Whether a watch of this vault is running now, in this process or another. It may be offline or locked out.
    public var isWatched: Bool { WatchPresence.isAnnounced(inDirectory: directory.path) }

    /// Keeps the vault in sync for as long as the stream is read: now, after each local write, and as soon as another
    /// device has written. It ends with an error that only the user can mend, such as a revocation or a fork.
    /// Every watch hears of every change that arrives, whichever process has fetched it. While the key store is locked,
    /// it holds no key and waits.
    public func watch() -> AsyncThrowingStream<WatchEvent, any Error> {
        Watch(self, wakeUps: WakeUps()).events { _, place in try await self.sync(place: place) }
    }
}
