import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// One try at getting a local vault a place on a relay. It works in memory, so it needs none of the vault's locks, and
/// a failure changes nothing there.
///
/// Each try is a new device: one that an earlier try enrolled may have been revoked since.
package struct Applicant: @unchecked Sendable {
    /// Note it as an attempt before any call here.
    package let device: VerifyingKey
    private let secret: SecretKey<DeviceSecret>
    private let client: RelayClient
    private let deviceName: String
    private let earlier: ConnectionAttempts
    private let environment: Environment

    package init(
        client: RelayClient, deviceName: String, after earlier: ConnectionAttempts,
        environment: Environment = Environment()
    ) throws {
        secret = SecretKey(random: environment.random)
        device = try MemberKeys(.device, secret: secret.secret, account: client.account).key
        self.client = client
        self.deviceName = deviceName
        self.earlier = earlier
        self.environment = environment
    }

    /// Whether an earlier try has made the account, as far as the relay tells before a login.
    package func findsOwnAccount() throws -> Bool {
        earlier.salts.contains(try client.challenge().passwords.salt.bytes)
    }

    package func createAccount(invite: String, passwords: PasswordParameters, founder: MemberKeys, spare: MemberKeys)
        throws -> EnrolledDevice
    {
        try EnrolledDevice(
            enrolment().create(
                invite: invite, passwords: passwords, founder: (founder, Self.label(of: founder)),
                others: [(spare, Self.label(of: spare))]
            ).store)
    }

    /// Enters the account that an earlier try made, with a new recovery code in place of the one that was lost with it.
    /// The client must be logged in with the credential.
    package func resumeAccount(credential: MemberKeys, spare: MemberKeys) throws -> EnrolledDevice {
        try join(credential: credential, expecting: nil, bringing: [spare]) { roster in
            guard earlier.strays.contains(where: { roster[$0] != nil }) else {
                throw Refusal(.accountExists, "This account already has a vault.")
            }
        }
    }

    /// The client must be logged in with the credential.
    package func joinAccount(credential: MemberKeys, expecting: String?) throws -> EnrolledDevice {
        try join(credential: credential, expecting: expecting, bringing: []) { _ in }
    }

    private func join(
        credential: MemberKeys, expecting: String?, bringing others: [MemberKeys], accept: (Roster) throws -> Void
    ) throws -> EnrolledDevice {
        func change(_ roster: inout Roster) throws {
            try accept(roster)
            roster.seats.removeAll { earlier.strays.contains($0.key) && $0.key != credential.key }
            for keys in others { try roster.add(keys, label: Self.label(of: keys), time: environment.clock.now) }
        }
        let jobs = try enrolment().join(credential: credential, expecting: expecting, present: others, also: change)
        return try EnrolledDevice(jobs.store)
    }

    private func enrolment() throws -> Enrolment {
        try Enrolment.inMemory(
            environment: environment, network: client.network, client: client, deviceName: deviceName, secret: secret)
    }

    private static func label(of credential: MemberKeys) -> String { MemberKind(credential).description }
}
