import CGTK

/// Carries a closure through C, as a callback's data.
final class Callback {
    /// It answers "handled" to a signal, and "call again" to the main loop.
    static let call: GSourceFunc = { data in
        Unmanaged<Callback>.fromOpaque(data!).takeUnretainedValue().action()
        return 1
    }
    static let release: GDestroyNotify = { Unmanaged<Callback>.fromOpaque($0!).release() }

    private let action: () -> Void

    private init(_ action: @escaping () -> Void) { self.action = action }

    static func retained(_ action: @escaping () -> Void) -> gpointer {
        Unmanaged.passRetained(Callback(action)).toOpaque()
    }
}
