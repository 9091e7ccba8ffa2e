import CMarkGFM
import CYAML

/// What cmark-gfm reads in a text: each line, with the headings, items and column that it is under.
struct MarkdownReading {
    private(set) var facts: [[String]] = []
    private var headings: [(level: Int32, text: String)] = []

    private typealias Node = OpaquePointer

    /// Registering is not safe from two threads at once, and a static runs once.
    private static let registration: Void = cmark_gfm_core_extensions_ensure_registered()

    init(_ text: String) {
        Self.registration
        let parser = cmark_parser_new(CMARK_OPT_DEFAULT)
        defer { cmark_parser_free(parser) }
        cmark_parser_attach_syntax_extension(parser, cmark_find_syntax_extension("table"))
        cmark_parser_feed(parser, text, text.utf8.count)
        guard let document = cmark_parser_finish(parser) else { return }
        defer { cmark_node_free(document) }
        for block in children(of: document) { read(block, under: headings.map { $0.text }) }
    }

    private mutating func read(_ node: Node, under path: [String]) {
        switch String(cString: cmark_node_get_type_string(node)) {
        case "heading":
            let level = cmark_node_get_heading_level(node)
            headings = headings.filter { $0.level < level } + [(level, text(of: node))]
            facts.append(headings.map { $0.text } + ["heading"])
        case "list":
            for item in children(of: node) {
                let blocks = children(of: item)
                let own = blocks.first.map { lines(text(of: $0)) } ?? []
                facts.append(path + ["item"] + own)
                for block in blocks.dropFirst() { read(block, under: path + own.prefix(1)) }
            }
        case "table":
            for row in children(of: node) { facts.append(path + ["row"] + children(of: row).map { text(of: $0) }) }
        case let kind: facts.append(path + [kind] + lines(text(of: node)))
        }
    }

    private func children(of node: Node) -> [Node] {
        cmark_node_first_child(node).map { Array(sequence(first: $0) { cmark_node_next($0) }) } ?? []
    }

    private func text(of node: Node) -> String {
        if cmark_node_get_type(node) == CMARK_NODE_SOFTBREAK { return "\n" }
        return cmark_node_get_literal(node).map { String(cString: $0) } ?? children(of: node).map(text).joined()
    }

    private func lines(_ text: String) -> [String] { text.split(separator: "\n").map(String.init) }
}

/// What libyaml reads in a text.
indirect enum YAML: Equatable {
    case scalar(String)
    case list([YAML])
    case map([String: YAML])

    /// Nil unless the text is valid, and has no key twice.
    init?(_ text: String) {
        var parser = yaml_parser_t()
        var document = yaml_document_t()
        yaml_parser_initialize(&parser)
        defer { yaml_parser_delete(&parser) }
        let isLoaded = text.withCString { start in
            start.withMemoryRebound(to: UInt8.self, capacity: text.utf8.count) { bytes in
                yaml_parser_set_input_string(&parser, bytes, text.utf8.count)
                return yaml_parser_load(&parser, &document) == 1
            }
        }
        guard isLoaded else { return nil }
        defer { yaml_document_delete(&document) }
        guard let root = Self.value(1, in: &document) else { return nil }
        self = root
    }

    private static func value(_ index: Int32, in document: inout yaml_document_t) -> YAML? {
        guard let node = yaml_document_get_node(&document, index)?.pointee else { return .map([:]) }
        switch node.type {
        case YAML_SEQUENCE_NODE:
            let items = (node.data.sequence.items.start..<node.data.sequence.items.top).map { $0.pointee }
            let values = items.compactMap { value($0, in: &document) }
            return values.count == items.count ? .list(values) : nil
        case YAML_MAPPING_NODE:
            var map: [String: YAML] = [:]
            for pair in node.data.mapping.pairs.start..<node.data.mapping.pairs.top {
                guard case .scalar(let key) = value(pair.pointee.key, in: &document),
                    let value = value(pair.pointee.value, in: &document), map.updateValue(value, forKey: key) == nil
                else { return nil }
            }
            return .map(map)
        default: return .scalar(String(cString: node.data.scalar.value))
        }
    }
}
