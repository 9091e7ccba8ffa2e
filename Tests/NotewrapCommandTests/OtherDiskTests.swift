import Foundation
import NotewrapTestSupport
import Testing

/// The folder's disk may not be ext4, and may not stay.
struct OtherDiskTests {
    private static func canMount(with programs: String...) -> Bool {
        getuid() == 0 && access("/dev/fuse", W_OK) == 0 && access("/dev/loop-control", W_OK) == 0
            && programs.allSatisfy(Subprocess.exists)
    }

    @Test(.needsNamespaces) func unmountedSubfolderIsMissingAndNotDeleted() throws {
        let (a, b) = try World().pair(numberedNotes(40))
        let output = try a.withOwnMounts(
            """
            mkdir sub ../disk; mount -t tmpfs disk ../disk; mount --bind ../disk sub
            for n in $(seq 10); do echo $n > sub/$n.md; done; try sync; other sync
            umount sub; echo new > ../b/sub/new.md; other sync; echo more > more.md
            try sync; try sync --allow-deletes; other sync; ls -A sub | wc -l; ls ../b/sub | wc -l; cat ../b/more.md
            mount --bind ../disk sub; try sync; cat sub/new.md
            umount sub; try folder set .; try sync
            """, other: b)
        #expect(output == ["0", "1", "1", "0", "11", "more", "0", "new", "0", "0"], "\(a.said)")
        #expect(try a.said.contains("sub is missing") && b.mirrors(a) && b.files.count == 52)
    }

    @Test(.needsNamespaces) func diskThatComesBackOutOfDateCatchesUp() throws {
        let (a, b) = try World().pair(numberedNotes(3, in: "sub/"))
        let output = try a.withOwnMounts(
            """
            mkdir ../disk; mount -t tmpfs disk ../disk; mount --bind ../disk sub; try sync; ls sub | wc -l
            umount sub; try folder set .; echo more >> ../b/sub/n1.md; echo new > ../b/sub/new.md; other sync; try sync
            mount --bind ../disk sub; try sync; other sync; diff -r sub ../b/sub && echo same
            rm sub/n2.md; try sync; other sync
            """, other: b)
        #expect(output == ["0", "3", "0", "0", "0", "same", "0"], "\(a.said)")
        #expect(
            b.files == [
                "sub/n1.md": "This is note 1.\nmore\n", "sub/n3.md": "This is note 3.\n", "sub/new.md": "new\n",
            ])
    }

    @Test(.needsNamespaces) func renameElsewhereLeavesNotesOnTheirDisk() throws {
        let (a, b) = try World().pair(["work/n.md": "n"])
        let output = try a.withOwnMounts(
            """
            mkdir work/safe; mount -t tmpfs safe work/safe; echo x > work/safe/x.md; try sync; other sync
            other mv work job; other sync; try sync; stat -f -c %T job/safe/x.md
            other mv job/safe job/vault; other sync; try sync; ls job
            """, other: b)
        #expect(output == ["0", "0", "tmpfs", "1", "n.md", "safe"] && a.said.contains("is a mount point"), "\(a.said)")
    }

    @Test func unreadableFolderLeavesTheVaultUsable() throws {
        var a = try World().create(files: ["n.md": "n"])
        a.obeysPermissions = true
        chmod(a.folder, 0)
        defer { chmod(a.folder, 0o700) }
        #expect(try a.notes == ["n.md"] && a.run("cat", "n.md").checked().text == "n")
        #expect(try a.risks.contains("cannot be read"))
        _ = try a.run("backup", a.world.scratch["backup"])
        #expect(a.world.scratch.exists("backup"))
    }

    /// A copy of the disk's image has what had been flushed, as the disk would after a power cut.
    @Test(.needs("root, FUSE, loop devices and gocryptfs", canMount(with: "gocryptfs", "mkfs.ext4")))
    func receivedNotesSurviveAPowerCutOnGocryptfs() throws {
        let (a, b) = try World().pair()
        for (path, text) in numberedNotes(40).merging(numberedNotes(40, in: "d/"), uniquingKeysWith: { $1 }) {
            try b.write(path, text)
        }
        let output = try a.withOwnMounts(
            """
            cd ..; truncate -s 32M image; mkfs.ext4 -q image; mkdir under plain; mount -o loop,commit=600 image under
            echo secret > key; mkdir under/c; gocryptfs -q -init -scryptn 10 -passfile key under/c
            trap 'umount -l plain' EXIT
            gocryptfs -q -nosyslog -passfile key under/c plain > /dev/null 2>&1
            try folder set plain; sync -f under; other sync; try sync
            cp image cut; umount plain; umount -l under; mount -o loop cut under
            gocryptfs -q -nosyslog -passfile key under/c plain > /dev/null 2>&1
            diff -r -x '.notewrap*' plain b > /dev/null && echo whole; try sync; other sync
            """, other: b, asRoot: true)
        #expect(output == ["0", "0", "whole", "0"], "\(a.said)")
        #expect(b.files.count == 80 && !b.files.values.contains(""))
    }

    @Test(.needs("root, FUSE, loop devices and exfat-fuse", canMount(with: "mount.exfat-fuse", "mkfs.exfat")))
    func exFATReportsWhatItCannotHoldAndInventsNothing() throws {
        let names = [
            "what?.md", "a.md", "A.md", "Dir/one.md", "dir/two.md", "new/x.md", "new/X.md", "case/n.md", "plain.md",
            "été.md",
        ]
        let (a, b) = try World().pair(Dictionary(uniqueKeysWithValues: names.map { ($0, $0) }))
        let output = try a.withOwnMounts(
            """
            cd ..; truncate -s 32M image; mkfs.exfat image > /dev/null; mkdir card; loop=$(losetup -f --show image)
            trap 'umount -l card; losetup -d $loop' EXIT
            mount.exfat-fuse $loop card > /dev/null 2>&1
            try folder set card; try sync; find card -type f -not -name .notewrap | wc -l
            "$PROGRAM" sync --watch 2> watched & until grep -q Watching watched; do sleep 0.01; done
            timeout 1 strace -f -o probes -e mkdirat -p $! 2> /dev/null || kill $!; wait; [ "$(grep -c mkdirat probes)" -lt 9 ] && echo idle
            echo edit >> card/plain.md; echo new > card/mine.md; try sync; other sync; try sync
            (cd b; mv 'what?.md' what.md; mv a.md a2.md; mv dir dir2; mv new/x.md new/x2.md; mv case Case; mv été.md ÉTÉ.md)
            other sync; try sync; other sync; diff -r -x .notewrap card b && echo same
            """, other: b, asRoot: true)
        #expect(output == ["1", "1", "6", "idle", "1", "1", "0", "same"], "\(a.said)")
        for name in ["what?.md", "a.md", "dir/two.md"] {
            #expect(a.said.contains("\(name) could not be written: this disk"))
        }
        #expect(try b.json("ls").items.map { $0["executable"].bool } == Array(repeating: false, count: 11))
    }
}
