/// The jobs that move attachments.
extension Jobs {
    package var attachmentFetch: AttachmentFetch {
        AttachmentFetch(
            pull: pull, placements: store.placements, citations: store.citations, contents: store.contents,
            transaction: store.transaction, environment: store.environment)
    }

    package var attachmentKeeper: AttachmentKeeper {
        AttachmentKeeper(
            fetch: attachmentFetch, stock: stock, duties: store.attachmentDuties, index: store.index,
            folder: store.attachment,
            housekeeping: store.housekeeping, errand: store.errand)
    }

    var audit: AttachmentAudit {
        AttachmentAudit(fetch: attachmentFetch, index: store.index, duties: store.attachmentDuties)
    }

    var resupply: Resupply {
        Resupply(audit: audit, carrier: carrier, stock: stock, duties: store.attachmentDuties, errand: store.errand)
    }

    var attachmentSender: AttachmentSender {
        let upload = AttachmentUpload(
            link: link, log: store.log, contents: store.contents, transaction: store.transaction, errand: store.errand,
            environment: store.environment)
        return AttachmentSender(
            upload: upload, stock: stock, placements: store.placements, citations: store.citations,
            repacker: store.repacker, sending: store.sending)
    }
}
