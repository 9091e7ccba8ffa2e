// SwiftPM warns about the -pthread in libsecret's pkg-config file, so the package uses GLib's. That leaves
// <libsecret/secret.h> without its include path, and its parts are named here instead.
#define __SECRET_INSIDE_HEADER__
#include <libsecret-1/libsecret/secret-service.h>
// The calls that take D-Bus paths never unlock a keyring unasked.
#include <libsecret-1/libsecret/secret-paths.h>

// What CreateItem wants to know of a new item. The caller releases the table.
static inline GHashTable *nw_item_properties(const char *label, GHashTable *attributes) {
    GVariantBuilder builder;
    GHashTableIter iterator;
    gpointer name, value;
    g_variant_builder_init(&builder, G_VARIANT_TYPE("a{ss}"));
    g_hash_table_iter_init(&iterator, attributes);
    while (g_hash_table_iter_next(&iterator, &name, &value)) g_variant_builder_add(&builder, "{ss}", name, value);

    GHashTable *properties = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_variant_unref);
    g_hash_table_insert(
        properties, "org.freedesktop.Secret.Item.Label", g_variant_ref_sink(g_variant_new_string(label)));
    g_hash_table_insert(
        properties, "org.freedesktop.Secret.Item.Attributes", g_variant_ref_sink(g_variant_builder_end(&builder)));
    return properties;
}

static inline GHashTable *nw_text_table(void) { return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free); }
