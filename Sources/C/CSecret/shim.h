// SwiftPM warns about the -pthread in libsecret's pkg-config file, so the package uses GLib's. That leaves
// <libsecret/secret.h> without its include path, and its parts are named here instead.
#define __SECRET_INSIDE_HEADER__
#include <libsecret-1/libsecret/secret-service.h>
// The calls that take D-Bus paths never unlock a keyring unasked.
#include <libsecret-1/libsecret/secret-paths.h>

#include "../late.h"

// GLib's functions are in libraries that libsecret needs.
#define NW_SECRET_FUNCTIONS(F) \
    F(g_dbus_address_get_for_bus_sync) F(g_dbus_connection_call_sync) F(g_dbus_connection_close_sync) \
    F(g_dbus_connection_new_for_address_sync) F(g_variant_get) F(g_variant_get_boolean) F(g_variant_is_of_type) \
    F(g_variant_new) \
    F(g_cancellable_cancel) F(g_cancellable_new) F(g_dbus_error_strip_remote_error) F(g_error_free) F(g_free) \
    F(g_hash_table_insert) F(g_hash_table_iter_init) F(g_hash_table_iter_next) F(g_hash_table_new_full) \
    F(g_hash_table_unref) F(g_main_context_iteration) F(g_main_context_new) F(g_main_context_pop_thread_default) \
    F(g_main_context_push_thread_default) F(g_main_context_unref) F(g_object_unref) F(g_str_equal) F(g_str_hash) \
    F(g_strdup) F(g_strfreev) F(g_variant_builder_add) F(g_variant_builder_end) F(g_variant_builder_init) \
    F(g_variant_new_string) F(g_variant_ref_sink) F(g_variant_unref) F(secret_collection_get_locked) \
    F(secret_collection_new_for_dbus_path_sync) F(secret_service_create_item_dbus_path_sync) \
    F(secret_service_delete_item_dbus_path_sync) F(secret_service_get_secret_for_dbus_path_sync) \
    F(secret_service_get_type) F(secret_service_open_sync) F(secret_service_read_alias_dbus_path_sync) \
    F(secret_service_search_for_dbus_paths_sync) F(secret_service_unlock_dbus_paths_sync) F(secret_value_get) \
    F(secret_value_new) F(secret_value_unref) F(secret_item_new_for_dbus_path_sync) F(secret_item_set_secret_sync)
NW_LATE(nw_secret, "libsecret-1.so.0", NW_SECRET_FUNCTIONS)

// What CreateItem wants to know of a new item. The caller releases the table.
static inline GHashTable *nw_item_properties(struct nw_secret glib, const char *label, GHashTable *attributes) {
    GVariantBuilder builder;
    GHashTableIter iterator;
    gpointer name, value;
    (glib.g_variant_builder_init)(&builder, (const GVariantType *)"a{ss}");
    (glib.g_hash_table_iter_init)(&iterator, attributes);
    while ((glib.g_hash_table_iter_next)(&iterator, &name, &value))
        (glib.g_variant_builder_add)(&builder, "{ss}", name, value);

    GHashTable *properties =
        (glib.g_hash_table_new_full)(glib.g_str_hash, glib.g_str_equal, NULL, (GDestroyNotify)glib.g_variant_unref);
    (glib.g_hash_table_insert)(
        properties, "org.freedesktop.Secret.Item.Label", (glib.g_variant_ref_sink)((glib.g_variant_new_string)(label)));
    (glib.g_hash_table_insert)(
        properties, "org.freedesktop.Secret.Item.Attributes",
        (glib.g_variant_ref_sink)((glib.g_variant_builder_end)(&builder)));
    return properties;
}

// Whether an item is locked for a client that the service has never met. libsecret shares one connection to the bus
// among the whole process, so this makes its own.
static inline gboolean nw_is_locked_to_stranger(
    struct nw_secret glib, const char *item, GCancellable *cancellable, GError **error) {
    gchar *address = (glib.g_dbus_address_get_for_bus_sync)(G_BUS_TYPE_SESSION, cancellable, error);
    if (!address) return FALSE;
    GDBusConnection *bus = (glib.g_dbus_connection_new_for_address_sync)(
        address, G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT | G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION, NULL,
        cancellable, error);
    (glib.g_free)(address);
    if (!bus) return FALSE;
    GVariant *reply = (glib.g_dbus_connection_call_sync)(
        bus, "org.freedesktop.secrets", item, "org.freedesktop.DBus.Properties", "Get",
        (glib.g_variant_new)("(ss)", "org.freedesktop.Secret.Item", "Locked"), (const GVariantType *)"(v)",
        G_DBUS_CALL_FLAGS_NONE, -1, cancellable, error);
    gboolean is_locked = FALSE;
    if (reply) {
        GVariant *value;
        (glib.g_variant_get)(reply, "(v)", &value);
        is_locked =
            (glib.g_variant_is_of_type)(value, (const GVariantType *)"b") && (glib.g_variant_get_boolean)(value);
        (glib.g_variant_unref)(value);
        (glib.g_variant_unref)(reply);
    }
    (glib.g_dbus_connection_close_sync)(bus, cancellable, NULL);
    (glib.g_object_unref)(bus);
    return is_locked;
}

static inline GHashTable *nw_text_table(struct nw_secret glib) {
    return (glib.g_hash_table_new_full)(glib.g_str_hash, glib.g_str_equal, glib.g_free, glib.g_free);
}
