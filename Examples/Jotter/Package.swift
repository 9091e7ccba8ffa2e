// swift-tools-version: 6.3
import PackageDescription

let package = Package(
    name: "Jotter",
    dependencies: [
        // In your own app, name the repository: .package(url: "…/Notewrap.git", branch: "main")
        .package(name: "Notewrap", path: "../..")
    ],
    targets: [
        .executableTarget(
            name: "jotter",
            dependencies: [.product(name: "Notewrap", package: "Notewrap")])
    ]
)
