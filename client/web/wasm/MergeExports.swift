// What `src/wasm/merge.ts` calls. This file is compiled into one module with `NotewrapMerge`.
//
// Each function returns null, or memory for the caller to free: a size in four bytes, and then that many bytes.

private func bytes(_ start: UnsafePointer<UInt8>, _ count: Int) -> [UInt8] {
    Array(UnsafeBufferPointer(start: start, count: count))
}

private func handOver<Element: BitwiseCopyable>(_ values: [Element]) -> UnsafeMutableRawPointer {
    values.withUnsafeBytes { source in
        let memory = UnsafeMutableRawPointer.allocate(byteCount: 4 + source.count, alignment: 4)
        memory.storeBytes(of: UInt32(source.count), as: UInt32.self)
        UnsafeMutableRawBufferPointer(start: memory + 4, count: source.count).copyMemory(from: source)
        return memory
    }
}

@_expose(wasm, "merge")
@_cdecl("notewrap_merge")
func exportedMerge(
    base: UnsafePointer<UInt8>, baseSize: Int, earlier: UnsafePointer<UInt8>, earlierSize: Int,
    later: UnsafePointer<UInt8>, laterSize: Int, name: UnsafePointer<UInt8>, nameSize: Int, isBaseInDoubt: Int
) -> UnsafeMutableRawPointer? {
    let outcome = TextMerge.merge(
        base: bytes(base, baseSize), earlier: bytes(earlier, earlierSize), later: bytes(later, laterSize),
        name: bytes(name, nameSize), isBaseInDoubt: isBaseInDoubt != 0)
    guard case .merged(let text, _) = outcome else { return nil }
    return handOver(text)
}

@_expose(wasm, "mergeCreated")
@_cdecl("notewrap_merge_created")
func exportedMergeCreated(
    earlier: UnsafePointer<UInt8>, earlierSize: Int, later: UnsafePointer<UInt8>, laterSize: Int,
    name: UnsafePointer<UInt8>, nameSize: Int
) -> UnsafeMutableRawPointer? {
    TextMerge.mergeCreated(
        earlier: bytes(earlier, earlierSize), later: bytes(later, laterSize), name: bytes(name, nameSize)
    ).map(handOver)
}

/// The lines of a unified diff, with line feeds between them.
@_expose(wasm, "unifiedDiff")
@_cdecl("notewrap_unified_diff")
func exportedUnifiedDiff(
    old: UnsafePointer<UInt8>, oldSize: Int, new: UnsafePointer<UInt8>, newSize: Int
) -> UnsafeMutableRawPointer? {
    guard let lines = UnifiedDiff.lines(from: bytes(old, oldSize), to: bytes(new, newSize)) else { return nil }
    return handOver(Array(lines.joined(separator: [UInt8.lineFeed])))
}

/// Four 32-bit positions for each replacement: its start and end in the old text, and in the new one.
@_expose(wasm, "replacements")
@_cdecl("notewrap_replacements")
func exportedReplacements(
    old: UnsafePointer<UInt8>, oldSize: Int, new: UnsafePointer<UInt8>, newSize: Int
) -> UnsafeMutableRawPointer? {
    let replacements = RangedDiff.replacements(from: bytes(old, oldSize), to: bytes(new, newSize))
    return handOver(
        replacements.flatMap { [$0.old.lowerBound, $0.old.upperBound, $0.new.lowerBound, $0.new.upperBound] })
}
