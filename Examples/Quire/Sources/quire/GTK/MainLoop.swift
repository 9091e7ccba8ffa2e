import CGTK

/// Makes GLib's main loop run the main actor's work. Call it once, from a `main` that is not `async`.
///
/// The main actor runs on Dispatch's main queue, which has an eventfd that is readable while work waits.
func runMainActorOnGLib() {
    let drain: GUnixFDSourceFunc = { descriptor, _, _ in
        var count: eventfd_t = 0
        // Reset first, so that work that is queued during the drain wakes the loop again.
        eventfd_read(descriptor, &count)
        _dispatch_main_queue_callback_4CF(nil)
        return 1  // Keeps watching.
    }
    g_unix_fd_add(_dispatch_get_main_queue_port_4CF(), G_IO_IN, drain, nil)
}

/// Calls `action` from the main loop whenever the process gets this signal.
func onUnixSignal(_ number: Int32, _ action: @escaping () -> Void) {
    g_unix_signal_add_full(G_PRIORITY_DEFAULT, number, Callback.call, Callback.retained(action), Callback.release)
}
