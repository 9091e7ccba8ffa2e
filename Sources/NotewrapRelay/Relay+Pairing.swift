import NotewrapCrypto
import NotewrapProtocol
import NotewrapSupport

/// The mailboxes of pairing links. The relay can read no answer, and it enrols nobody: that takes a keyring entry.
extension Relay {
    func offerPairing(_ session: Session, _ request: MailboxRequest) throws -> Mailbox {
        func own(in transaction: RelayTransaction) throws -> StoredMailbox? {
            try transaction.mailbox(request.mailbox, now: now).flatMap {
                $0.account == session.account && $0.opener == session.member ? $0 : nil
            }
        }
        func perform(in transaction: RelayTransaction) throws -> StoredMailbox? {
            _ = try account(of: session, in: transaction)
            var mailbox: StoredMailbox? = try own(in: transaction)
            switch request.step {
            case .open where mailbox == nil:
                try spend(from: bucket(.pairingOffers, session.account.bytes, session.member.bytes), transaction)
                try transaction.add(
                    StoredMailbox(
                        id: request.mailbox, account: session.account, opener: session.member,
                        expires: now + Mailbox.openSeconds))
                return try own(in: transaction)
            case .accept where mailbox?.state == .answered:
                mailbox?.state = .accepted
                mailbox?.expires = now + Mailbox.acceptedSeconds
                if let mailbox { try transaction.save(mailbox) }
                return mailbox
            case .close:
                if let mailbox { try transaction.remove(mailbox) }
                return nil
            case .open, .read, .accept: return mailbox
            }
        }
        let mailbox: StoredMailbox? =
            try request.step == .read ? store.read(perform) : store.write(durable: false, perform)
        return Mailbox(mailbox?.state ?? .gone, sealed: mailbox?.answer?.sealed ?? [])
    }

    func answerPairing(_ answer: MailboxAnswer, from address: Bytes?) throws -> Mailbox {
        if let state = try store.read({ try progress(of: answer, in: $0) }) { return Mailbox(state) }
        return try store.write(durable: false) { transaction in
            if let address { try spend(from: bucket(.pairingAnswers, address), transaction) }
            guard var mailbox = try transaction.mailbox(answer.mailbox, now: now) else { return Mailbox(.gone) }
            guard mailbox.answer != answer else { return Mailbox(mailbox.state) }
            guard mailbox.state != .accepted else { return Mailbox(.gone) }
            mailbox.state = mailbox.state == .empty ? .answered : .contested
            mailbox.answer = mailbox.state == .answered ? answer : nil
            try transaction.save(mailbox)
            return Mailbox(mailbox.state)
        }
    }

    /// Nil unless the mailbox holds this very answer.
    private func progress(of answer: MailboxAnswer, in transaction: RelayTransaction) throws -> Mailbox.State? {
        guard let mailbox = try transaction.mailbox(answer.mailbox, now: now), mailbox.answer == answer else {
            return nil
        }
        guard mailbox.state == .accepted else { return mailbox.state }
        let member: Member? = try transaction.account(named: mailbox.account)?.chain.activeMember(answer.member)
        return member == nil ? .accepted : .enrolled
    }
}
