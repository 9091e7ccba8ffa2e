import Foundation
import NotewrapTestSupport
import Testing

@Suite(.serialized, .needsSoftwareTPM) struct TPMPINCommandTests {
    private let setting: KeyStoreSetting
    private let tpm: SoftwareTPM

    init() throws {
        setting = try KeyStoreSetting("tpm-pin")
        tpm = try #require(setting.tpm)
        try tpm.setLockoutPassword()
        try tpm.limitGuesses(tries: 3, recoverySeconds: 7200)
    }

    private func pin(_ text: String, as option: String = "--tpm-pin-file") throws -> [String] {
        [option, try setting.world.scratch.write("pin-" + text, text + "\n")]
    }

    @Test func eachWrongRunCostsOneTryAndLockoutIsExplained() throws {
        let device = setting.device
        try device.json(setting.enrolment("init", "auto") + pin("493817"))
        try setting.expectRefusal(saying: "--tpm-pin-file")
        for (count, command) in [["sync", "--watch"], ["key", "rotate-storage"], ["unlock"]].enumerated() {
            #expect(try device.fails(command + pin("000000"), 3, "locked").contains("PIN is wrong"))
            #expect(try tpm.wrongTries() == count + 1)
        }
        try setting.expectRefusal(saying: "locked out", options: pin("493817"))
        try tpm.clearLockout()
        try setting.expectReadable(options: pin("493817"))
    }

    @Test func movingAddsAPINAndChangesIt() throws {
        let device = setting.device
        let new = try pin("493817", as: "--new-tpm-pin-file")
        #expect(try device.fails(setting.enrolment("init", "tpm") + pin("493817"), 2, "usage").contains("tpm-pin"))
        try setting.create("tpm")
        try device.fails(["key", "move-store", "tpm"] + new, 2, "usage")
        try device.fails(["key", "move-store", "tpm-pin"] + pin("123", as: "--new-tpm-pin-file"), 2, "invalid_input")
        try setting.expectReadable()
        try device.json(["key", "move-store", "tpm-pin"] + new)
        try device.json(["key", "move-store", "tpm-pin"] + pin("493817") + pin("771204", as: "--new-tpm-pin-file"))
        try device.fails(["status"] + pin("493817"), 3, "locked")
        try setting.expectReadable(options: pin("771204"))
    }

    @Test func terminalAsksTwiceForANewPINAndNeverShowsIt() throws {
        try setting.create("tpm")
        let moving = try setting.device.onTerminal(["key", "move-store", "tpm-pin"])
        try moving.answer("New PIN", "123")
        try moving.expect("at least 6")
        try moving.answer("New PIN", "493817")
        try moving.answer("same again", "493817")
        #expect(try !moving.finish().contains("493817"))
        let reading = try setting.device.onTerminal(["cat", "plan.md"])
        try reading.answer("(3 tries left)", "493817")
        #expect(try reading.finish().contains("a secret plan"))
    }
}
