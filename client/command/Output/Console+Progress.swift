import Notewrap
import NotewrapCommandLine

extension Console {
    /// Draws the vault's long work as a bar. Without a terminal the vault is not even asked to count.
    func showProgress(of vault: Vault) { if let progressHandler { vault.progressHandler = progressHandler } }

    var progressHandler: (@Sendable (SyncProgress) -> Void)? {
        guard let progressBar else { return nil }
        return { progress in
            let activity =
                switch progress.phase {
                case .reading: "Reading"
                case .uploading: "Uploading"
                case .downloading: "Downloading"
                case .writing: "Writing"
                }
            progressBar.update(activity, completed: progress.completedBytes, total: progress.totalBytes)
        }
    }
}
