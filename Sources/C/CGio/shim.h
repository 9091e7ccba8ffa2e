// The calls of the Desktop Notifications Specification. GVariant's are variadic, so Swift cannot make them.
#include <gio/gio.h>

#include "../late.h"

#define NW_GIO_FUNCTIONS(F) \
    F(g_cancellable_cancel) F(g_cancellable_new) F(g_dbus_address_escape_value) F(g_dbus_connection_call_sync) \
    F(g_dbus_connection_close_sync) F(g_dbus_connection_new_for_address_sync) F(g_free) F(g_object_unref) \
    F(g_strv_contains) F(g_variant_get) F(g_variant_new) F(g_variant_unref)
NW_LATE(nw_gio, "libgio-2.0.so.0", NW_GIO_FUNCTIONS)

static inline GVariant *nw_call_notifications(
    struct nw_gio gio, GDBusConnection *bus, const char *method, GVariant *arguments, const char *reply,
    GCancellable *cancellable) {
    const gint milliseconds = 5000;
    return (gio.g_dbus_connection_call_sync)(
        bus, "org.freedesktop.Notifications", "/org/freedesktop/Notifications", "org.freedesktop.Notifications", method,
        arguments, (const GVariantType *)reply, G_DBUS_CALL_FLAGS_NONE, milliseconds, cancellable, NULL);
}

// Shows `escaped` if the server reads a body as markup, and else `plain`. Returns whether there was a server.
static inline int nw_notify(
    struct nw_gio gio, const char *address, const char *summary, const char *plain, const char *escaped,
    void *cancellable) {
    GDBusConnection *bus = (gio.g_dbus_connection_new_for_address_sync)(
        address, G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT | G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION, NULL,
        cancellable, NULL);
    if (!bus) return 0;
    GVariant *capabilities = nw_call_notifications(gio, bus, "GetCapabilities", NULL, "(as)", cancellable);
    int has_server = capabilities != NULL;
    if (has_server) {
        const gchar **names;
        (gio.g_variant_get)(capabilities, "(^a&s)", &names);
        const char *body = (gio.g_strv_contains)(names, "body-markup") ? escaped : plain;
        (gio.g_free)(names);
        (gio.g_variant_unref)(capabilities);
        const guint32 replaces_nothing = 0;
        const gint32 servers_own_timeout = -1;
        GVariant *arguments = (gio.g_variant_new)(
            "(susssasa{sv}i)", "Notewrap", replaces_nothing, "dialog-information", summary, body,
            (GVariantBuilder *)NULL, (GVariantBuilder *)NULL, servers_own_timeout);
        GVariant *reply = nw_call_notifications(gio, bus, "Notify", arguments, "(u)", cancellable);
        if (reply) (gio.g_variant_unref)(reply);
    }
    (gio.g_dbus_connection_close_sync)(bus, cancellable, NULL);
    (gio.g_object_unref)(bus);
    return has_server;
}
