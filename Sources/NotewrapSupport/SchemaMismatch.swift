/// Why a database, of either kind, is left untouched.
package enum SchemaMismatch: Error {
    /// A later version of the program wrote it.
    case newer
    /// It belongs to something else.
    case foreign
}
