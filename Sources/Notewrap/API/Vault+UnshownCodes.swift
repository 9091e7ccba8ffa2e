import NotewrapKeys

/// A recovery code that is a member of the vault, although nobody has seen it.
package struct UnshownCode: Sendable {
    package let member: MemberInfo
    /// Whether a later code was shown.
    package let isReplaced: Bool
}

/// For a caller that makes a recovery code and shows it afterwards, and may die in between.
extension Vault {
    package func unshownCodes() async throws -> [UnshownCode] {
        try await read { store in
            let unshown = try store.unshownCodes.keys
            guard !unshown.isEmpty else { return [] }
            let codes = try store.rosters.latest().seats.filter { $0.kind == .recoveryCode }
            let latestShown = codes.lastIndex { !unshown.contains($0.key) } ?? -1
            return codes.enumerated().filter { unshown.contains($1.key) }.map {
                UnshownCode(member: MemberInfo($1), isReplaced: $0 < latestShown)
            }
        }
    }

    /// Call before the code is enrolled.
    package func markUnshown(_ code: RecoveryCode) async throws {
        let key = try await keys(of: code).key
        try await write { store in
            try store.unshownCodes.add(key)
            try store.transaction.commit()
        }
    }

    package func markShown(_ code: RecoveryCode) async throws { try await markShown(keys(of: code)) }

    /// Whoever presents a code has seen it too.
    func markShown(_ keys: MemberKeys) async throws {
        guard keys.kind == .recoveryCode else { return }
        try await write { store in
            let unshown = store.unshownCodes
            guard try unshown.keys.contains(keys.key) else { return }
            try unshown.remove(keys.key)
            try store.transaction.commit()
        }
    }

    private func keys(of code: RecoveryCode) async throws -> MemberKeys {
        try await read { try MemberKeys(.recoveryCode, secret: code.secret(), account: $0.identity.account) }
    }
}
