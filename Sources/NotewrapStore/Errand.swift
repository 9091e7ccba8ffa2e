/// The caller of the operation that is under way, who may call it off, and who gets its remarks.
///
/// What must reach the user even if this caller does not listen belongs in the `Feed`.
package final class Errand {
    package private(set) var cancellation: Cancellation = Cancellation()
    package var report: SyncReport = SyncReport()

    package func begin(_ cancellation: Cancellation) {
        self.cancellation = cancellation
        report = SyncReport()
    }
}
