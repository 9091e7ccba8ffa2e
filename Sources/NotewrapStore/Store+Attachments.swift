/// The parts that know which contents this device lacks, and where they are.
extension Store {
    package var citations: Citations { Citations(rows: records.cached(.citations), faults: records.cached(.faults)) }

    package var attachmentDuties: AttachmentDuties {
        AttachmentDuties(record: records.cached(.attachmentDuties), transaction: transaction)
    }

    package var placements: Placements {
        Placements(citations: citations, contents: contents, history: history, index: index, feed: feed)
    }

    package var attachmentSorter: AttachmentSorter {
        AttachmentSorter(
            contents: contents, entries: log.entries, recorder: recorder, duties: attachmentDuties,
            transaction: transaction, errand: errand)
    }

    var recorder: Recorder {
        Recorder(contents: contents, citations: citations, duties: attachmentDuties, history: history)
    }
}
