import NotewrapProtocol
import Testing

/// Accounts that write at the same time, and remember what the relay acknowledged.
struct Writers {
    let owners: [Owner]

    init(_ count: Int, at relay: Endpoint) throws { owners = try (0..<count).map { try Owner("user\($0)", at: relay) } }

    /// Sends one append for each account, and runs `meanwhile` before it reads the answers. Returns their statuses.
    @discardableResult
    func round(meanwhile: () throws -> Void = {}) throws -> [Int] {
        let blobs = owners.map { _ in noise(20_000) }
        let entries = try zip(owners, blobs).map { try $0.change(naming: [$1]) }
        let wires = try owners.indices.map { index in
            let request = AppendRequest(entries: [entries[index]], slots: [], blobs: [blobs[index]])
            return try owners[index].relay.start(.append, request.encoded, token: owners[index].token)
        }
        try meanwhile()
        return try owners.indices.map { index in
            let status = wires[index].reply().status
            if status == 200 { try owners[index].chain.append(entries[index]) }
            return status
        }
    }

    /// Checks that each log still has its last acknowledged entry, and takes in any whose answer was lost.
    func catchUp(sourceLocation: SourceLocation = #_sourceLocation) throws {
        for owner in owners {
            let entries = try owner.log(from: owner.chain.head.sequence).entries
            #expect(entries.first?.header.hash == owner.chain.head.hash, sourceLocation: sourceLocation)
            for entry in entries.dropFirst() { try owner.chain.append(entry) }
        }
    }
}
