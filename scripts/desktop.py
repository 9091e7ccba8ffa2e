"""A private desktop for a GTK app: a D-Bus with a keyring, and for each copy an X server. Keys are real key presses,
and what a window shows is read as a screen reader would."""
import contextlib
import os
import sys

import gi

from outside import PATIENCE, Terminal, check, eventually, run

gi.require_version("Atspi", "2.0")
from gi.repository import Atspi, GLib  # noqa: E402

# It starts no service by itself, so nothing outlives the check.
BUS = """<busconfig><type>session</type><listen>{address}</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""


def ask_bus(service, path, *call):
    return run("dbus-send", "--session", "--print-reply", f"--dest={service}", path, *call)


def wait_for_service(name):
    bus = "org.freedesktop.DBus"
    eventually(f"{name} is on the bus", lambda: f'"{name}"' in ask_bus(bus, "/", f"{bus}.ListNames"))


@contextlib.contextmanager
def session(home):
    """Replaces this process's environment, so that nothing reaches the user's own desktop."""
    home.mkdir(mode=0o700)
    address, path = f"unix:path={home}/bus", os.environ["PATH"]
    (home / "bus.conf").write_text(BUS.format(address=address))
    (home / "login").write_text("login")
    os.environ.clear()
    os.environ.update(
        PATH=path, HOME=str(home), XDG_RUNTIME_DIR=str(home), LANG="C.UTF-8", DBUS_SESSION_BUS_ADDRESS=address,
        AT_SPI_BUS_ADDRESS=address, DBUS_SYSTEM_BUS_ADDRESS="disabled:", GDK_BACKEND="x11", GSK_RENDERER="cairo",
        GDK_DEBUG="gl-disable", GSETTINGS_BACKEND="memory", SWIFT_BACKTRACE="interactive=no")
    keyring = "exec gnome-keyring-daemon --foreground --unlock --components=secrets < ~/login"
    with Terminal("dbus-daemon", "--nofork", "--print-address", f"--config-file={home}/bus.conf") as bus:
        bus.expect("unix:")
        with Terminal("sh", "-c", keyring), Terminal("/usr/libexec/at-spi2-registryd"):
            wait_for_service("org.a11y.atspi.Registry")
            wait_for_service("org.freedesktop.secrets")
            eventually("the keyring is made", lambda: "collection/login" in ask_bus(
                "org.freedesktop.secrets", "/org/freedesktop/secrets", "org.freedesktop.Secret.Service.ReadAlias",
                "string:default"))
            Atspi.init()
            Atspi.set_timeout(PATIENCE * 1000, PATIENCE * 1000)
            yield


def children(widget):
    widget.clear_cache()
    return filter(None, map(widget.get_child_at_index, range(widget.get_child_count())))


def descendants(widget):
    for child in children(widget):
        yield child
        yield from descendants(child)


class App:
    """One running copy, on a screen of its own. It is ended with the `with` block."""

    def __init__(self, *command):
        self.stack = contextlib.ExitStack()
        server = self.stack.enter_context(
            Terminal("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "820x520x24"))
        self.environment = dict(os.environ, DISPLAY=":" + server.expect(r"(?m)^(\d+)\r$")[1])
        # Unlike a kill, this lets it remove its socket.
        self.stack.callback(server.process.wait)
        self.stack.callback(server.process.terminate)
        self.terminal = self.stack.enter_context(Terminal(*command, env=self.environment))

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        with self.stack:
            if failure:
                print(f"{self.terminal.command} showed {self.labels()}", file=sys.stderr)

    def windows(self):
        apps = [app for app in children(Atspi.get_desktop(0)) if app.get_process_id() == self.terminal.process.pid]
        return [window for app in apps for window in children(app)]

    def wait(self, what, look):
        """Gives the first true thing that `look` returns."""
        found = []

        def attempt():
            if self.terminal.process.poll() is not None:
                self.terminal.finish()
                check(False, f"the app quit before {what}")
            # A widget can go away while it is being read.
            with contextlib.suppress(GLib.Error):
                found.append(look())
            return found and found[-1]

        eventually(what, attempt)
        return found[-1]

    def find(self, role, name):
        """Waits for a widget whose name starts so."""
        def look():
            widgets = (widget for top in self.windows() for widget in descendants(top))
            return next((widget for widget in widgets
                         if widget.get_role_name() == role and widget.get_name().startswith(name)), None)

        return self.wait(f"the app shows the {role} {name!r}", look)

    def labels(self):
        return [widget.get_name() for top in self.windows() for widget in descendants(top)
                if widget.get_role_name() == "label"]

    def click(self, button):
        self.find("push button", button).do_action(0)

    def activate(self, action):
        """Does what the main window's menu item for this action does."""
        def look():
            return next(((top, index) for top in self.windows() for index in range(top.get_n_actions())
                         if top.get_localized_name(index) == action), None)

        window, index = self.wait(f"the app has the action {action}", look)
        window.do_action(index)

    def xdotool(self, *words):
        return run("xdotool", *words, env=self.environment)

    def focus(self, title):
        """There is no window manager to do it."""
        self.xdotool("search", "--sync", "--onlyvisible", "--name", f"^{title}$", "windowfocus", "--sync")

    def press(self, *keys):
        self.xdotool("key", *keys)

    def type(self, text):
        self.xdotool("type", "--", text.replace("\n", "\r"))

    def fill(self, title, *values):
        """Types into a dialog's fields, and submits it."""
        self.focus(title)
        for index, value in enumerate(values):
            self.type("\t" * bool(index) + value)
        self.press("Return")

    def wait_until_closed(self, title):
        self.wait(f"{title!r} is closed", lambda: title not in [window.get_name() for window in self.windows()])
