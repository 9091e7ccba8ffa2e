import Glibc
import NotewrapKeyStore
import NotewrapSupport

/// A TCTI: the name of a way to a TPM.
package struct TPMAddress: Sendable {
    let text: String

    /// The loader's own default is not used, because it ends up trusting whatever listens on a local port.
    package init(_ tcti: String?) throws {
        text = tcti ?? "device:/dev/tpmrm0"
        // The other kinds run a command or load any library.
        let kinds: [Substring] = ["device", "tabrmd", "swtpm", "mssim"]
        guard kinds.contains(text.prefix { $0 != ":" }), text.utf8.count <= 255, !text.utf8.contains(0) else {
            throw KeyStoreError.invalidRequest(
                "\"\(text.printable)\" does not name a TPM. Use device:PATH, tabrmd, swtpm:path=SOCKET or mssim.")
        }
    }

    /// The library gives no reason for a device that does not open, and would write into any file.
    func checkDevice() throws {
        guard text.hasPrefix("device:") else { return }
        let path = String(text.dropFirst("device:".count))
        var status = stat()
        guard stat(path, &status) == 0, status.st_mode & S_IFMT == S_IFCHR else { throw absent }
        guard access(path, R_OK | W_OK) == 0 else {
            throw KeyStoreError.keyUnavailable(
                "This user may not use the TPM at \(path.printable). Join the group tss, and log in again.")
        }
    }

    var absent: KeyStoreError {
        .keyUnavailable("No TPM answers at \(text.printable). Turn it on in the firmware's settings, or attach it.")
    }
}
