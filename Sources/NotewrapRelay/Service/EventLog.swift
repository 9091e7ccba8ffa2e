import NotewrapSupport
import NotewrapSystem

/// One JSON object a line. Nothing that a client sent is ever put in it.
package struct EventLog: Sendable {
    private let output: @Sendable (String) -> Void

    package init(output: @escaping @Sendable (String) -> Void) { self.output = output }

    package func info(_ event: String, _ message: String, _ details: JSON = [:]) {
        write("info", event, message, details)
    }

    package func warning(_ event: String, _ message: String, _ details: JSON = [:]) {
        write("warning", event, message, details)
    }

    package func error(_ event: String, _ message: String) { write("error", event, message, [:]) }

    private func write(_ level: String, _ event: String, _ message: String, _ details: JSON) {
        let common: JSON = [
            "time": .string(timestamp(milliseconds: SystemClock().now)), "level": .string(level),
            "event": .string(event), "message": .string(message),
        ]
        output(JSON.object((common.fields ?? []) + (details.fields ?? [])).text)
    }
}
