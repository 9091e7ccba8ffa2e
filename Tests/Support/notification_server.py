#!/usr/bin/python3
"""A desktop's notification server, on the session bus that the environment names.

It prints "ready" once it has its name, and then one line of JSON for each notification. Its arguments are the
capabilities that it claims, such as body-markup.
"""
import json
import sys

from gi.repository import Gio, GLib

NAME = "org.freedesktop.Notifications"
ARGUMENTS = "".join(f'<arg type="{kind}" direction="in"/>' for kind in ["s", "u", "s", "s", "s", "as", "a{sv}", "i"])
INTERFACE = f"""<node><interface name="{NAME}">
<method name="GetCapabilities"><arg type="as" direction="out"/></method>
<method name="Notify">{ARGUMENTS}<arg type="u" direction="out"/></method>
</interface></node>"""


def answer(_bus, _sender, _path, _interface, method, arguments, call) -> None:
    if method == "GetCapabilities":
        call.return_value(GLib.Variant("(as)", [["body", *sys.argv[1:]]]))
        return
    app, _replaces, _icon, summary, body, *_ = arguments.unpack()
    print(json.dumps({"app": app, "summary": summary, "body": body}), flush=True)
    call.return_value(GLib.Variant("(u)", [1]))


def main() -> None:
    bus = Gio.bus_get_sync(Gio.BusType.SESSION)
    bus.register_object("/org/freedesktop/Notifications", Gio.DBusNodeInfo.new_for_xml(INTERFACE).interfaces[0], answer)
    Gio.bus_own_name_on_connection(bus, NAME, Gio.BusNameOwnerFlags.NONE, lambda *_: print("ready", flush=True))
    GLib.MainLoop().run()


if __name__ == "__main__":
    main()
