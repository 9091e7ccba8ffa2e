extension UInt8 {
    package static let lineFeed: UInt8 = 0x0a
    package static let carriageReturn: UInt8 = 0x0d
    package static let space: UInt8 = 0x20
    package static let dot: UInt8 = 0x2e
    package static let slash: UInt8 = 0x2f
}
