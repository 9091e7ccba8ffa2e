import NotewrapProtocol
import NotewrapSupport

/// A leaky bucket: `burst` at once, then one every `interval` milliseconds. Its level is in the store, so that
/// replicas share it.
package struct Rate: Sendable {
    package static let signUps: Rate = Rate(what: "sign-ups from one address", burst: 40, interval: 60_000)
    package static let logins: Rate = Rate(what: "logins from one address", burst: 1000, interval: 100)
    package static let memberLogins: Rate = Rate(what: "logins by one member", burst: 400, interval: 1000)
    package static let failures: Rate = Rate(what: "failed logins from one address", burst: 200, interval: 6000)
    package static let guesses: Rate = Rate(
        what: "failed logins to one account from one address", burst: 20, interval: 60_000)
    package static let accountFailures: Rate = Rate(what: "failed logins to one account", burst: 100, interval: 60_000)
    package static let keyringsOverQuota: Rate = Rate(
        what: "keyring entries beyond the quota", burst: 200, interval: 60_000)
    package static let pairingOffers: Rate = Rate(what: "pairing links from one member", burst: 20, interval: 60_000)
    package static let pairingAnswers: Rate = Rate(
        what: "answers to pairing links from one address", burst: 60, interval: 6000)

    let what: String
    package let burst: Int
    package let interval: Int
}

extension Relay {
    /// One caller's use of a `Rate`.
    struct Bucket {
        let rate: Rate
        /// A keyed hash, so that the table shows no addresses and no names that strangers typed.
        let id: Bytes
    }

    func bucket(_ rate: Rate, _ first: Bytes, _ second: Bytes = []) throws -> Bucket {
        Bucket(rate: rate, id: Bytes(try tickets.tag("rate", Bytes(rate.what.utf8), first, second).prefix(16)))
    }

    func requireRoom(in bucket: Bucket, _ transaction: RelayTransaction) throws {
        let rate = bucket.rate
        let wait = try transaction.debt(of: bucket.id, at: milliseconds) - (rate.burst - 1) * rate.interval
        guard wait > 0 else { return }
        let seconds = (wait + 999) / 1000
        throw Refusal(
            .rateLimited, "The limit of \(rate.burst) \(rate.what) in a row is reached. Try again in \(seconds) s.",
            retryAfter: seconds)
    }

    func spend(from bucket: Bucket, _ transaction: RelayTransaction) throws {
        try requireRoom(in: bucket, transaction)
        try transaction.charge(bucket.id, bucket.rate.interval, at: milliseconds)
    }

    /// Refuses a login that could be a guess at a password, right or wrong, once the address has guessed too often.
    func limitGuesses(at account: AccountName, from address: Bytes, failed: Bool, _ transaction: RelayTransaction)
        throws
    {
        let buckets = try [
            bucket(.guesses, address, account.bytes), bucket(.failures, address),
            bucket(.accountFailures, account.bytes),
        ]
        let (own, shared) = (buckets[0], buckets[2])
        for bucket in buckets.prefix(2) { try requireRoom(in: bucket, transaction) }
        // The account's limit binds only addresses that have failed too, so strangers cannot lock its owner out.
        if try transaction.debt(of: own.id, at: milliseconds) > own.rate.interval {
            try requireRoom(in: shared, transaction)
        }
        guard failed else { return }
        for bucket in buckets
        where try transaction.debt(of: bucket.id, at: milliseconds) < bucket.rate.burst * bucket.rate.interval {
            try transaction.charge(bucket.id, bucket.rate.interval, at: milliseconds)
        }
    }
}
