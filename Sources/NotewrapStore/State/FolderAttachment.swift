import NotewrapSupport

/// Which folder is mirrored. A change goes with the next commit.
package struct FolderAttachment {
    let state: Cell<Bytes?>

    package var path: Bytes? { state.value }

    package func attach(_ path: Bytes) { state.value = path }

    package func detach() { state.value = nil }
}
