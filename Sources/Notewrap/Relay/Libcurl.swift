import CCurl

/// No call is made before `requireLibcurl` has returned.
nonisolated(unsafe) let libcurl: nw_curl = nw_curl_load()

func requireLibcurl() throws {
    guard let failure = libcurl.failure else { return }
    throw VaultError(
        .failed,
        "Reaching the relay needs libcurl 7.83 or later, which did not load (\(String(cString: failure))). Install it.")
}
