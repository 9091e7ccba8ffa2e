"""Passes one loopback port on to another, and takes all that it is sent at once, as an SSH tunnel or a VPN may.

    tunnel.py PORT TARGET_PORT
"""

import asyncio
import contextlib
import sys


async def pump(reader, writer):
    with contextlib.closing(writer), contextlib.suppress(ConnectionError):
        while data := await reader.read(1 << 16):
            writer.write(data)


async def connect(near_reader, near_writer):
    far_reader, far_writer = await asyncio.open_connection("127.0.0.1", int(sys.argv[2]))
    await asyncio.gather(pump(near_reader, far_writer), pump(far_reader, near_writer))


async def main():
    server = await asyncio.start_server(connect, "127.0.0.1", int(sys.argv[1]))
    await server.serve_forever()


asyncio.run(main())
