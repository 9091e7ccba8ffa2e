import Testing

@Suite struct JSONTests {
    @Test(arguments: [
        Example(
            "different keys", #"{⏎  "a": 1,⏎  "b": true⏎}"#, #"{⏎  "a": 2,⏎  "b": true⏎}"#,
            #"{⏎  "a": 1,⏎  "b": false,⏎  "c": []⏎}"#, gives: #"{⏎  "a": 2,⏎  "b": false,⏎  "c": []⏎}"#,
            name: ".obsidian/app.json"),
        Example("one line", #"{"a":1}"#, #"{"a":1,"b":2}"#, #"{"c":3}"#, gives: #"{"c":3,"b":2}"#, name: "a.json"),
        Example(
            "an empty object", "{}", #"{⏎    "a": 1⏎}"#, #"{⏎    "b": 2⏎}"#, gives: #"{⏎    "a": 1,⏎    "b": 2⏎}"#,
            name: "a.json"),
        Example("one value", #"{"a":"x y"}"#, #"{"a":"X y"}"#, #"{"a":"x Y"}"#, gives: nil, name: "a.json"),
        Example("an array without ids", "[1,2]", "[1,2,3]", "[0,1,2]", gives: nil, name: "a.json"),
        Example(
            "a changed key that is deleted", #"{"a":1,"b":1}"#, #"{"b":1}"#, #"{"a":2,"b":1}"#, gives: nil,
            name: "a.json"),
        Example("a key twice", #"{"a":1}"#, #"{"a":1,"a":2}"#, #"{"a":1,"b":2}"#, gives: nil, name: "a.json"),
        Example("a trailing comma", #"{"a":1}"#, #"{"a":2,}"#, #"{"a":1,"b":2}"#, gives: nil, name: "a.json"),
    ])
    func jsonMergesByKey(example: Example) { example.check() }

    private static let first: String = #"{"id":"1","x":0}"#
    private static let second: String = #"{"id":"2","x":0}"#
    private static let third: String = #"{"id":"3","x":0}"#
    private static let moved: String = #"{"id":"1","x":5}"#
    private static let edge: String = #"{"id":"e","fromNode":"1","toNode":"2"}"#

    private static func canvas(_ nodes: String..., edge: String = "") -> String {
        "{⏎\t\"nodes\":[⏎\t\t\(nodes.joined(separator: ",⏎\t\t"))⏎\t],⏎\t\"edges\":[\(edge)]⏎}"
    }

    @Test(arguments: [
        Example(
            "different nodes", canvas(first, second), canvas(moved, second), canvas(first, second, third, edge: edge),
            gives: canvas(moved, second, third, edge: edge), name: "a.canvas"),
        Example(
            "two new nodes", canvas(first), canvas(first, second), canvas(first, third),
            gives: canvas(first, second, third), name: "a.canvas"),
        Example(
            "an edge to a deleted node", canvas(first, second), canvas(first), canvas(first, second, edge: edge),
            gives: nil, name: "a.canvas"),
        Example(
            "two new nodes with one id", canvas(second), canvas(second, first), canvas(second, moved), gives: nil,
            name: "a.canvas"),
    ])
    func canvasMergesByID(example: Example) { example.check() }
}
