// swift-tools-version: 6.3
import PackageDescription

func system(_ name: String, debian: String? = nil) -> Target {
    .systemLibrary(name: name, path: "Sources/C/\(name)", providers: debian.map { [.apt([$0])] })
}

func tests(_ name: String, _ dependencies: [Target.Dependency]) -> Target {
    .testTarget(name: name, dependencies: dependencies + ["NotewrapTestSupport"])
}

/// Puts the Swift runtime inside the program and leaves out what it does not call, which halves its start-up time. The
/// objects name the runtime's shared libraries, but not what those need in turn. The default linker would warn of
/// a function in Foundation that is left out.
let quickStart: LinkerSetting = .unsafeFlags(
    [
        "-static-stdlib", "-l_FoundationCollections", "-l_FoundationCShims", "-lswiftSynchronization", "-Xlinker",
        "--as-needed", "-use-ld=lld",
    ], .when(configuration: .release))

let package = Package(
    name: "Notewrap",
    products: [
        .library(name: "Notewrap", targets: ["Notewrap"]),
        .library(name: "NotewrapFolder", targets: ["NotewrapFolder"]),
        .library(name: "NotewrapTesting", targets: ["NotewrapTesting"]),
        .library(name: "NotewrapKeys", targets: ["NotewrapKeys"]),
        .library(name: "NotewrapSecurityKey", targets: ["NotewrapSecurityKey"]),
        .library(name: "NotewrapBrowser", targets: ["NotewrapBrowser"]),
        .library(name: "NotewrapKeyStore", targets: ["NotewrapKeyStore"]),
        .library(name: "NotewrapSecretService", targets: ["NotewrapSecretService"]),
        .library(name: "NotewrapTPM", targets: ["NotewrapTPM"]),
        .library(name: "NotewrapPassphraseStore", targets: ["NotewrapPassphraseStore"]),
        .library(name: "NotewrapPasskeyStore", targets: ["NotewrapPasskeyStore"]),
        .library(name: "NotewrapTPMPINStore", targets: ["NotewrapTPMPINStore"]),
        .library(name: "NotewrapAutomaticStore", targets: ["NotewrapAutomaticStore"]),
        .library(name: "NotewrapKeyStoreTesting", targets: ["NotewrapKeyStoreTesting"]),
        .library(name: "NotewrapQRCode", targets: ["NotewrapQRCode"]),
        .executable(name: "notewrap", targets: ["NotewrapClient"]),
        .executable(name: "notewrap-relay", targets: ["NotewrapServer"]),
    ],
    targets: [
        system("CArgon2", debian: "libargon2-dev"),
        system("CCurl", debian: "libcurl4-openssl-dev"),
        system("CFido2", debian: "libfido2-dev"),
        .systemLibrary(
            name: "CGio", path: "Sources/C/CGio", pkgConfig: "glib-2.0", providers: [.apt(["libglib2.0-dev"])]),
        system("CKeyutils", debian: "libkeyutils-dev"),
        system("CLinux"),
        system("CMarkGFM", debian: "libcmark-gfm-extensions-dev"),
        system("CMicroHTTPD", debian: "libmicrohttpd-dev"),
        system("COpenSSL", debian: "libssl-dev"),
        system("CPostgres", debian: "libpq-dev"),
        system("CQREncode", debian: "libqrencode-dev"),
        system("CSQLite", debian: "libsqlite3-dev"),
        .systemLibrary(
            name: "CSecret", path: "Sources/C/CSecret", pkgConfig: "glib-2.0", providers: [.apt(["libsecret-1-dev"])]),
        system("CTSS2", debian: "libtss2-dev"),
        system("CUtf8proc", debian: "libutf8proc-dev"),
        system("CYAML", debian: "libyaml-dev"),
        system("CZstd", debian: "libzstd-dev"),

        .target(name: "NotewrapSupport"),
        .target(name: "NotewrapSystem", dependencies: ["NotewrapSupport", "CLinux"]),
        .target(name: "NotewrapSQLite", dependencies: ["NotewrapSupport", "CSQLite"]),
        .target(name: "NotewrapHTTPServer", dependencies: ["NotewrapSupport", "CMicroHTTPD"]),
        .target(name: "NotewrapCommandLine", dependencies: ["NotewrapSystem"]),
        .target(name: "NotewrapCrypto", dependencies: ["NotewrapSupport", "CArgon2", "CLinux", "COpenSSL"]),
        .target(name: "NotewrapMerge"),
        .target(name: "NotewrapQRCode", dependencies: ["CQREncode"]),
        .target(name: "NotewrapProtocol", dependencies: ["NotewrapCrypto"]),

        .target(name: "NotewrapKeys", dependencies: ["NotewrapCrypto", "CUtf8proc"]),
        .target(name: "NotewrapSecurityKey", dependencies: ["NotewrapKeys", "CFido2"]),
        .target(name: "NotewrapBrowser", dependencies: ["NotewrapKeys", "NotewrapHTTPServer"]),

        .target(name: "NotewrapKeyStore", dependencies: ["NotewrapCrypto", "NotewrapSystem"]),
        .target(name: "NotewrapSecretService", dependencies: ["NotewrapKeyStore", "CSecret"]),
        .target(name: "NotewrapTPM", dependencies: ["NotewrapKeyStore", "CTSS2"]),
        .target(name: "NotewrapUnlock", dependencies: ["NotewrapKeyStore", "CKeyutils"]),
        .target(name: "NotewrapPassphraseStore", dependencies: ["NotewrapUnlock", "NotewrapKeys"]),
        .target(name: "NotewrapPasskeyStore", dependencies: ["NotewrapUnlock", "NotewrapKeys"]),
        .target(name: "NotewrapTPMPINStore", dependencies: ["NotewrapTPM", "NotewrapUnlock", "NotewrapKeys"]),
        .target(
            name: "NotewrapAutomaticStore",
            dependencies: [
                "NotewrapSecretService", "NotewrapTPMPINStore", "NotewrapPassphraseStore", "NotewrapPasskeyStore",
            ]),
        .target(name: "NotewrapKeyStoreTesting", dependencies: ["NotewrapKeyStore"]),

        .target(name: "NotewrapFormat", dependencies: ["NotewrapKeys", "NotewrapProtocol", "CZstd"]),
        .target(
            name: "NotewrapStore",
            dependencies: ["NotewrapFormat", "NotewrapKeyStore", "NotewrapMerge", "NotewrapSQLite", "CUtf8proc"]),
        .target(name: "Notewrap", dependencies: ["NotewrapStore", "NotewrapRelayBackup", "CCurl"]),
        .target(name: "NotewrapFolder", dependencies: ["Notewrap", "CUtf8proc"]),
        .executableTarget(
            name: "NotewrapClient",
            dependencies: [
                "NotewrapFolder", "NotewrapCommandLine", "NotewrapSecurityKey", "NotewrapBrowser",
                "NotewrapAutomaticStore", "NotewrapQRCode", "CGio", "CLinux", "CUtf8proc",
            ],
            path: "client/command", linkerSettings: [quickStart]),

        .target(name: "NotewrapRelayBackup", dependencies: ["NotewrapProtocol", "NotewrapSystem"]),
        .target(name: "NotewrapRelay", dependencies: ["NotewrapRelayBackup", "NotewrapHTTPServer", "NotewrapSQLite"]),
        .target(name: "NotewrapPostgres", dependencies: ["NotewrapRelay", "CPostgres"]),
        .target(name: "NotewrapS3", dependencies: ["NotewrapRelay", "CCurl"]),
        .executableTarget(
            name: "NotewrapServer", dependencies: ["NotewrapPostgres", "NotewrapS3", "NotewrapCommandLine"],
            path: "server/Sources"),
        .target(name: "NotewrapTesting", dependencies: ["Notewrap", "NotewrapRelay"]),

        .target(name: "NotewrapTestSupport", dependencies: ["CKeyutils"], path: "Tests/NotewrapTestSupport"),
        .target(
            name: "NotewrapSimulation", dependencies: ["NotewrapFolder", "NotewrapRelay"],
            path: "Tests/NotewrapSimulation"),
        .executableTarget(
            name: "NotewrapSoak", dependencies: ["NotewrapSimulation", "CLinux", "COpenSSL", "CSQLite"],
            path: "Tests/NotewrapSoak"),
        tests("NotewrapCryptoTests", ["NotewrapCrypto"]),
        tests("NotewrapEngineTests", ["NotewrapSimulation"]),
        tests("NotewrapLibraryTests", ["NotewrapTesting", "NotewrapFolder", "NotewrapSecurityKey"]),
        tests("NotewrapCommandTests", ["NotewrapFolder", "NotewrapCommandLine"]),
        .executableTarget(name: "vault-driver", dependencies: ["Notewrap"], path: "Tests/VaultDriver"),
        .executableTarget(name: "latency-driver", dependencies: ["NotewrapFolder"], path: "Tests/LatencyDriver"),
        .executableTarget(name: "editor-driver", dependencies: ["NotewrapTesting"], path: "Tests/EditorDriver"),
        .target(
            name: "KeyStoreFixtures", dependencies: ["NotewrapAutomaticStore", "NotewrapSecurityKey"],
            path: "Tests/KeyStoreFixtures"),
        .executableTarget(
            name: "key-store-driver", dependencies: ["KeyStoreFixtures", "Notewrap"], path: "Tests/KeyStoreDriver"),
        tests("NotewrapKeyStoreTests", ["KeyStoreFixtures", "NotewrapKeyStoreTesting", "Notewrap"]),
        tests("NotewrapPasskeyTests", ["NotewrapKeys", "NotewrapSecurityKey", "NotewrapBrowser"]),
        tests("NotewrapRelayTests", ["NotewrapPostgres", "NotewrapS3", "Notewrap"]),
        .executableTarget(
            name: "fixture-maker", dependencies: ["Notewrap", "NotewrapTestSupport"], path: "Tests/FixtureMaker"),
        tests("NotewrapFrozenTests", ["Notewrap"]),
        tests("NotewrapMergeTests", ["NotewrapMerge", "CMarkGFM", "CYAML"]),
        .target(
            name: "NotewrapFuzzing",
            dependencies: [
                "NotewrapSimulation", "NotewrapPassphraseStore", "NotewrapPasskeyStore", "NotewrapTPMPINStore",
                "NotewrapS3",
            ],
            path: "Tests/NotewrapFuzzing"),
        .executableTarget(name: "NotewrapFuzzer", dependencies: ["NotewrapFuzzing"], path: "Tests/NotewrapFuzzer"),
        .testTarget(
            name: "NotewrapFuzzTests", dependencies: ["NotewrapFuzzing", "NotewrapTestSupport"], exclude: ["Findings"]),
    ]
)

// SwiftPM rebuilds a target only for the dependencies that it declares, although a type from any module below it may be
// part of its layout. So each target also gets all that its dependencies depend on.
let direct: [String: [String]] = Dictionary(
    uniqueKeysWithValues: package.targets.map { target in
        (target.name, target.dependencies.compactMap { if case .byNameItem(let name, _) = $0 { name } else { nil } })
    })
for target in package.targets where !target.dependencies.isEmpty {
    var found: Set<String> = []
    var unvisited: [String] = direct[target.name] ?? []
    while let name = unvisited.popLast() { if found.insert(name).inserted { unvisited += direct[name] ?? [] } }
    target.dependencies = found.sorted().map { .byName(name: $0) }
}
