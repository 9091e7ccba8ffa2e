// swift-tools-version: 6.3
import PackageDescription

let package = Package(
    name: "Quire",
    dependencies: [
        // In your own app, name the repository: .package(url: "…/Notewrap.git", branch: "main")
        .package(name: "Notewrap", path: "../..")
    ],
    targets: [
        .systemLibrary(name: "CGTK", pkgConfig: "gtk4", providers: [.apt(["libgtk-4-dev"])]),
        .executableTarget(
            name: "quire",
            dependencies: [
                "CGTK",
                .product(name: "Notewrap", package: "Notewrap"),
                .product(name: "NotewrapAutomaticStore", package: "Notewrap"),
                .product(name: "NotewrapSecurityKey", package: "Notewrap"),
            ],
            resources: ["Conflict.ui", "Dialog.ui", "Rows.ui", "Window.ui", "style.css"].map {
                .embedInCode("Layouts/\($0)")
            },
            swiftSettings: [.defaultIsolation(MainActor.self)]),
    ]
)
