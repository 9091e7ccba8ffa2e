import Notewrap
import NotewrapFolder
import NotewrapSupport

/// What a device keeps beside its key file: its state, the folder's marker, and the ignore rules.
struct DeviceFileProbes {
    private static let paths: [NotePath] = [
        "a.md", "drafts/2025/b.md", ".git/config", "x/y/z/\u{e9}.png", "aaaaaaaaab",
    ]

    var all: [Probe] {
        get throws {
            let device = try SampleDevice().device
            let rules = "# drafts\r\n/drafts/**/*.md\n!.git\n[a-c[:digit:]]?*\\ \n**/y/\n"
            return [
                Probe("state", canonical: [try device.local(as: .read) { $0.deviceState }]),
                Probe("marker", seeds: [try device.folder.root.openForReading(NotePath.markerName).read(upTo: 4096)]) {
                    input in
                    try unlessRefused(with: VaultError.self) { try Marker.parse(input) } != nil
                },
                Probe("ignore rules", seeds: [Bytes(rules.utf8), [0xff, 0xfe] + rules.utf8.flatMap { [$0, 0] }]) {
                    input in
                    guard let rules = try unlessRefused(with: FormatError.self, { try IgnoreRules(file: input) })
                    else { return false }
                    for path in Self.paths {
                        guard let parent = path.parent, rules.ignores(parent, isDirectory: true) else { continue }
                        try require(rules.ignores(path, isDirectory: false), "all in an ignored folder is ignored")
                    }
                    return true
                },
            ]
        }
    }
}
