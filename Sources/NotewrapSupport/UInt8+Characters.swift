extension UInt8 {
    package static let lineFeed: UInt8 = 0x0a
    package static let carriageReturn: UInt8 = 0x0d
    package static let space: UInt8 = 0x20
    package static let dot: UInt8 = 0x2e
    package static let slash: UInt8 = 0x2f
    package static let plus: UInt8 = 0x2b
    package static let hyphen: UInt8 = 0x2d
    package static let equals: UInt8 = 0x3d
    package static let underscore: UInt8 = 0x5f

    package var isASCIILetterOrDigit: Bool {
        switch Unicode.Scalar(self) {
        case "A"..."Z", "a"..."z", "0"..."9": true
        default: false
        }
    }
}
