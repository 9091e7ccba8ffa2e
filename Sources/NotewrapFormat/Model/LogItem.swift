import NotewrapProtocol

/// An entry of a verified log.
package struct LogItem: Sendable {
    package var entry: Entry
    /// The epoch that is current once this entry has been appended.
    package let epoch: Int

    package init(entry: Entry, epoch: Int) {
        self.entry = entry
        self.epoch = epoch
    }

    package var sequence: Int { entry.header.sequence }
}
