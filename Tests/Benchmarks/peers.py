"""How each tool moves the folder `a` to the folder `b`, through a server on loopback that keeps its data in `store`."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import RELAY, enrol, serving, shell
from syncthing import syncthing

# A command for the first upload, a new device, nothing to do and one edit; or a function that waits for the work.
Steps = list[str | Callable[[], None] | None]
GIT = "git -c user.name=bench -c user.email=bench@localhost -c gc.auto=0 -c init.defaultBranch=main"


@contextlib.contextmanager
def notewrap(work: Path) -> Iterator[Steps]:
    with serving(RELAY, work) as port:
        yield [enrol("init", "a", port, work), enrol("join", "b", port, work), "notewrap --home b-home sync",
               "notewrap --home a-home sync; notewrap --home b-home sync"]


@contextlib.contextmanager
def git(work: Path) -> Iterator[Steps]:
    shell(f"{GIT} init -q --bare store", work)
    daemon = ("$(git --exec-path)/git-daemon --listen=127.0.0.1 --port={port} --base-path=. --export-all "
              "--enable=receive-pack")
    with serving(daemon, work) as port:
        url = f"git://127.0.0.1:{port}/store"
        yield [f"cd a; {GIT} init -q; {GIT} add -A; {GIT} commit -qm all; {GIT} push -q {url} main",
               f"{GIT} clone -q {url} b", f"cd b; {GIT} status -s; {GIT} fetch -q",
               f"cd a; {GIT} commit -qam edit; {GIT} push -q {url} main; cd ../b; {GIT} pull -q"]


@contextlib.contextmanager
def restic(work: Path) -> Iterator[Steps]:
    """It cannot update a folder, so an edit restores just the file that is known to have changed."""
    (work / "password").write_text("marble otter quietly juggles")
    with serving("rclone --config /dev/null serve restic --addr 127.0.0.1:{port} store", work) as port:
        run = f"restic -q -r rest:http://127.0.0.1:{port}/ -p {work}/password --cache-dir {work}/"
        backup = f"(cd a; {run}a-cache backup .)"
        yield [f"{run}a-cache init; {backup}", f"{run}b-cache restore latest --target b", backup,
               f"{backup}; {run}b-cache restore latest --target b --include /bench.md"]


@contextlib.contextmanager
def rclone(work: Path) -> Iterator[Steps]:
    """A crypt remote over SFTP, which unlike rclone's WebDAV client keeps times and does not pace its requests."""
    (work / "store").mkdir()
    run = "rclone -q --config rclone.conf --cache-dir cache"
    with serving(run + " serve sftp --addr 127.0.0.1:{port} --user bench --pass bench store", work) as port:
        shell(f"{run} config create ssh sftp host 127.0.0.1 port {port} user bench pass bench disable_hashcheck true "
              f"shell_type unix --obscure; {run} config create vault crypt remote ssh: password marble --obscure", work)
        sync = f"{run} sync --transfers 16 --checkers 16"
        yield [f"{sync} a vault:", f"{sync} vault: b", f"{sync} vault: b", f"{sync} a vault:; {sync} vault: b"]


@contextlib.contextmanager
def copy(work: Path) -> Iterator[Steps]:
    yield ["cp -r a store", "cp -r store b", None, None]


TOOLS = {"Notewrap": notewrap, "git": git, "cp -r": copy, "restic": restic, "rclone crypt": rclone,
         "Syncthing": syncthing}
# These take minutes for a round, and get only one.
SLOW = {"rclone crypt", "Syncthing"}
