import NotewrapStore

/// Hears which paths in the folder change. A watcher has inotify for that, and a simulation has its own.
package protocol FolderListener: AnyObject {
    /// Hears from now on of what is directly in this folder. Workers may call it at once.
    func follow(_ folder: NotePath)
    func stopFollowing(where isGone: (NotePath) -> Bool)
    /// Every path that was touched between the last call and this one. Nil if some may have gone unheard.
    func takeTouched() -> Set<NotePath>?
}
