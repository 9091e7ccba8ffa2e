import Foundation
import NotewrapTestSupport
import Testing

struct ProgressBarTests {
    /// Passes connections on to a port on loopback, but no more bytes towards it than the size of the file named.
    private static let valve = """
        import asyncio, os, sys
        sent = 0
        async def pipe(reader, writer, is_upward):
            global sent
            while data := await reader.read(65536):
                while is_upward and sent > os.path.getsize(sys.argv[2]):
                    await asyncio.sleep(0.01)
                sent += len(data) * is_upward
                writer.write(data)
                await writer.drain()
            writer.close()
        async def serve(reader, writer):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", sys.argv[1])
            await asyncio.gather(pipe(reader, far_writer, True), pipe(far_reader, writer, False))
        async def main():
            server = await asyncio.start_server(serve, "127.0.0.1", 0)
            print(server.sockets[0].getsockname()[1], flush=True)
            await server.serve_forever()
        asyncio.run(main())
        """

    @Test(arguments: [true, false]) func longUploadShowsABarOnlyOnATerminal(_ hasTerminal: Bool) throws {
        let world = try World()
        let (a, allowance) = (world.device("a"), try world.scratch.write("allowance", ""))
        func allow(megabytes: Int) { #expect(truncate(allowance, megabytes * 1_000_000) == 0) }
        let valve = try Subprocess(["python3", "-c", Self.valve, "\(world.relay.port)", allowance])
        defer { valve.stop() }
        try eventually("the valve listens") { valve.output.hasSuffix("\n") }
        allow(megabytes: 10)
        try a.json(a.enrolment("init", relay: "http://127.0.0.1:\(valve.output.dropLast())") + world.byPassword)
        try a.shell("head -c 30000000 /dev/urandom | notewrap put film")

        guard hasTerminal else {
            var piped = a
            piped.environment["TERM"] = "xterm"
            let process = try piped.start(["sync"])
            // Work that ends at once draws no bar anywhere. A slow machine only makes this pause longer.
            sleep(2)
            allow(megabytes: 100)
            #expect(try process.wait().checked().errors.isEmpty)
            return
        }
        let terminal = try a.onTerminal(["sync"])
        try terminal.expect("\rUploading [")
        allow(megabytes: 20)
        try terminal.expect(" left")
        allow(megabytes: 100)
        let screen = try terminal.finish()
        #expect(screen.contains(/\rUploading \[#+-+\] +\d+%  [\d.]+ MB of 3\d MB  [\d.]+ \w+\/s  [\d:]+ left/))
        #expect(screen.hasSuffix("\r\u{1b}[KSynced: 1 sent.\n"))
    }
}
