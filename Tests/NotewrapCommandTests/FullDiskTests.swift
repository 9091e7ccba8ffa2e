import Foundation
import NotewrapTestSupport
import Testing

/// The state directory is on a small disk.
@Suite(.needsNamespaces) struct FullDiskTests {
    private let world: World
    private let a: Device
    private let b: Device

    init() throws {
        world = try World()
        (a, b) = try world.pair(["old.md": "old"])
    }

    /// Runs the script in `a`'s folder. `try` prints a command's exit status, and `small` checks the state's size.
    private func onSmallDisk(of mebibytes: Int = 24, _ script: String) throws -> [String] {
        let path = try world.scratch.write(
            "script",
            """
            cp -a "$NOTEWRAP_HOME" ../copy; mount -t tmpfs -o size=\(mebibytes)m small "$NOTEWRAP_HOME"
            cp -a ../copy/. "$NOTEWRAP_HOME"
            try() { "$PROGRAM" "$@" > /dev/null 2>> ../errors && echo 0 || echo $?; }
            other() { "$PROGRAM" --home '\(b.home)' "$@" > /dev/null; }
            small() { [ "$(du -sk "$NOTEWRAP_HOME" | cut -f1)" -lt "$1" ] && echo small || du -sk "$NOTEWRAP_HOME"; }
            \(script)
            """)
        return try a.shell("unshare -Urm bash -eu '\(path)'").split(separator: "\n").map(String.init)
    }

    private var errors: String { world.scratch.text("errors") ?? "" }

    @Test func attachmentThatIsLargerThanItGoesBothWays() throws {
        let output = try onSmallDisk(
            """
            head -c 36000000 /dev/urandom > film.bin; head -c 36000000 /dev/urandom > ../b/clip.bin
            try sync; other sync; try sync; small 1000
            """)
        #expect(output == ["0", "0", "small"], "\(errors)")
        #expect(try b.mirrors(a))
    }

    /// On the larger disk, the write-ahead log reaches its full length first.
    @Test(arguments: [24, 100]) func fileThatIsTooLargeToPutIsRefusedAndTheRestSyncs(disk: Int) throws {
        let output = try onSmallDisk(
            of: disk,
            """
            head -c \(disk * 1_500_000) /dev/urandom > ../film.bin; echo note > note.md
            try put film.bin ../film.bin; try sync; small 4500; other sync; ls ../b
            """)
        #expect(output == ["1", "0", "small", "note.md", "old.md"], "\(errors)")
        #expect(try b.mirrors(a))
    }

    @Test func textThatDoesNotFitIsNamedAndTheRestSyncs() throws {
        let output = try onSmallDisk(
            of: 4,
            """
            for n in 1 2; do head -c 3000000 /dev/urandom | base64 > film$n.txt; done; echo note > note.md
            try sync; other sync; ls ../b | grep md
            rm film?.txt; try sync --allow-deletes; other sync --allow-deletes
            """)
        #expect(output == ["1", "note.md", "old.md", "0"], "\(errors)")
        #expect(errors.contains("film"))
        #expect(try b.mirrors(a))
    }

    @Test func manyFilesFillItAndAreRemovedWhileOffline() throws {
        world.relay.stop()
        let output = try onSmallDisk(
            """
            for n in $(seq 60); do head -c 500000 /dev/urandom | base64 > $n.txt; done; try sync
            rm *.txt; head -c 8000000 /dev/urandom > clip.bin; try sync --allow-deletes; try sync; small 10000
            try cat clip.bin
            """)
        #expect(output == ["6", "6", "6", "small", "0"], "\(errors)")
    }

    /// It would fit in the write-ahead log, but not in the file as well.
    @Test func indexThatIsTooLargeLeavesRoomToGoOn() throws {
        let output = try onSmallDisk(
            of: 4,
            """
            mkdir many; for n in $(seq 1500); do echo $n > many/$(printf %0200d $n).md; done; try sync
            rm -r many; echo note > note.md; try sync --allow-deletes; other sync
            """)
        #expect(output == ["1", "0"], "\(errors)")
        #expect(b.files == ["old.md": "old", "note.md": "note\n"])
    }

    @Test func pruningAFileThatTookMostOfItShrinksTheState() throws {
        let output = try onSmallDisk(
            """
            head -c 15000000 /dev/urandom > film.bin; try sync; rm film.bin; try sync
            try prune --keep 0 --yes --password-file '\(world.passwordFile)'; try sync; small 1500
            """)
        #expect(output == ["0", "0", "0", "0", "small"], "\(errors)")
    }

    @Test func downloadThatIsTooLargeEndsWithItsPrune() throws {
        let output = try onSmallDisk(
            """
            for n in $(seq 10); do head -c 3000000 /dev/urandom | base64 > ../b/film$n.txt; done; other sync; try sync
            echo mine > ../mine; try put mine.md ../mine
            rm ../b/film*; head -c 3000000 /dev/urandom > ../b/clip.bin; other sync --allow-deletes
            other prune --keep 0 --yes --password-file '\(world.passwordFile)'
            try sync --allow-deletes; small 4500; other sync
            """)
        #expect(output == ["1", "0", "0", "small"], "\(errors)")
        #expect(try b.mirrors(a))
    }

    @Test func syncGoesOnOnceAnotherProgramHasGivenTheDiskBack() throws {
        let output = try onSmallDisk(
            """
            cat /dev/zero > "$NOTEWRAP_HOME/filler" 2> /dev/null || true; echo note > note.md; try sync
            rm "$NOTEWRAP_HOME/filler"; try sync; other sync
            """)
        #expect(output == ["1", "0"], "\(errors)")
        #expect(b.read("note.md") == "note\n")
    }
}
