import NotewrapCommandLine
import NotewrapPostgres
import NotewrapSupport

extension Option {
    static let data: Option = Option("data", "DIR", summary: "The directory of the relay's SQLite database.")
    static let database: Option = Option("database", "URL", summary: "A postgres:// address, in place of --data.")
    static let blobs: Option = Option(
        "blobs", "PLACE", summary: "Where large blobs are: s3://BUCKET/PREFIX, or by default 'local'.")
    static let s3Endpoint: Option = Option(
        "s3-endpoint", "URL", summary: "The address of an S3-compatible store other than Amazon's.")
    static let target: Option = Option("to", "PLACE", summary: "s3://BUCKET/PREFIX, or 'local'.")
    static let listen: Option = Option(
        "listen", "HOST:PORT", summary: "Where to listen. The default is 127.0.0.1:8484.")
    static let metricsListen: Option = Option(
        "metrics-listen", "HOST:PORT", summary: "Where to serve /metrics and /healthz, in plain HTTP.")
    static let openSignUp: Option = Option("open-signup", summary: "Let anyone sign up, without an invite.")
    static let publicURL: Option = Option(
        "public-url", "URL", summary: "The address that devices use: for invitations, and to check logins against.")
    static let tls: Option = Option(
        "tls", "auto", summary: "Serve HTTPS with a key of the relay's own, which devices pin.")
    static let certificate: Option = Option("tls-cert", "FILE", summary: "Serve HTTPS with this PEM certificate chain.")
    static let key: Option = Option(
        "tls-key", "FILE", summary: "The PEM private key. For --tls auto, the default is tls-key.pem in --data.")
    static let proxies: Option = Option(
        "trusted-proxies", "LIST", summary: "Believe X-Forwarded-For from these: 127.0.0.1,10.0.0.0/8.")
    static let quota: Option = Option(
        "quota", "SIZE", summary: "The quota of accounts that have none. The default is 10GiB.")
    static let connections: Option = Option("max-connections", "N", summary: "The default is 16384.")
    static let connectionsPerAddress: Option = Option(
        "max-connections-per-address", "N", summary: "The default is 2048. Trusted proxies have no such limit.")
    static let bodyMemory: Option = Option(
        "body-memory", "SIZE", summary: "The memory for bodies in transit. The default is 256MiB.")
    static let logRequests: Option = Option("log-requests", summary: "Log each request's route, status and duration.")
    static let uses: Option = Option("uses", "N", summary: "How many sign-ups it is good for. The default is 1.")
    static let link: Option = Option("link", summary: "Print a link that has the relay's address and key too.")
    static let linkAddress: Option = Option(
        "address", "URL", summary: "The link's address. The default is the last --public-url, else this host.")
    static let json: Option = Option("json", summary: "Print JSON.")
    static let yes: Option = Option("yes", summary: "Confirm it.")
}

extension Arguments {
    /// Takes each option that was not given from its environment variable.
    func addingEnvironment(for options: [Option]) throws -> Arguments {
        guard !has(.data) || !has(.database) else { throw UsageError("Give --data or --database, and not both.") }
        guard self[.database].flatMap(PostgresAddress.init)?.hasPassword != true else {
            throw UsageError(
                "Every user of this machine can read a password in --database. Put the address in "
                    + "NOTEWRAP_RELAY_DATABASE, or the password in the file that PGPASSFILE names.")
        }
        var arguments = self
        // Consent is never taken from the environment, and a store on the command line overrides both variables.
        let skipped = [Option.yes.name] + (has(.data) ? [Option.database.name] : [])
        for option in options where !has(option) && !skipped.contains(option.name) {
            let variable = "NOTEWRAP_RELAY_" + String(option.name.uppercased().map { $0 == "-" ? "_" : $0 })
            guard let value = environmentValue(variable) else { continue }
            if option.value == nil {
                guard !["0", "false", "no", "off"].contains(value.lowercased()) else { continue }
                guard ["1", "true", "yes", "on"].contains(value.lowercased()) else {
                    throw UsageError("\(variable) takes 1 or 0.")
                }
            }
            arguments.values[option.name] = Bytes(value.utf8)
        }
        return arguments
    }

    func address(_ option: Option) throws -> Address? {
        try self[option].map { text in
            guard let colon = text.lastIndex(of: ":"), let port = UInt16(text[text.index(after: colon)...]),
                colon > text.startIndex
            else {
                throw UsageError("\(option.spelling) takes a host and a port, such as 127.0.0.1:8484 or [::]:8484.")
            }
            return Address(host: text[..<colon].filter { !"[]".contains($0) }, port: Int(port))
        }
    }
}

struct Address: CustomStringConvertible {
    static let standard: Address = Address(host: "127.0.0.1", port: 8484)

    var host: String
    var port: Int

    var description: String { (host.contains(":") ? "[\(host.printable)]" : host.printable) + ":\(port)" }
}

/// Reads a number of bytes, such as `500MB`, `1.5 GB` or `10GiB`.
func parseSize(_ text: String) throws -> Int {
    let units: [String: Int] = [
        "": 1, "b": 1, "kb": 1000, "mb": 1_000_000, "gb": 1_000_000_000, "tb": 1_000_000_000_000, "kib": 1 << 10,
        "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
    ]
    let digits = text.prefix { $0.isNumber || $0 == "." }
    guard let number = Double(digits), let unit = units[text.dropFirst(digits.count).lowercased().filter { $0 != " " }],
        number <= Double((1 << 50) / unit), unit > 1 || !digits.contains(".")
    else { throw UsageError("'\(text.printable)' is not a size. Write one like 500MB or 10GiB, up to 1024TiB.") }
    return Int((number * Double(unit)).rounded())
}
