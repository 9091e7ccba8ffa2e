// Loads a library when it is first needed. Linking them all would cost every command most of its start-up time.
//
// NW_LATE(table, soname, FUNCTIONS) makes `struct table`, with a pointer for each function that FUNCTIONS lists, and
// `table_load`, which fills one in. If its `failure` is set, that gives the reason, and no function may be called.
#include <dlfcn.h>
#include <string.h>

#define NW_LATE_FIELD(name) __typeof__(name) *name;

#define NW_LATE_FIND(name) \
    if (is_whole && !(functions.name = (__typeof__(name) *)dlsym(library, #name))) is_whole = 0;

#define NW_LATE(table, soname, FUNCTIONS) \
    struct table { \
        const char *failure; \
        FUNCTIONS(NW_LATE_FIELD) \
    }; \
    static inline struct table table##_load(void) { \
        struct table functions = {0}; \
        void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL); \
        int is_whole = library != 0; \
        FUNCTIONS(NW_LATE_FIND) \
        if (!is_whole) { \
            const char *reason = dlerror(), *copy = reason ? strdup(reason) : 0; \
            functions.failure = copy ? copy : soname; \
        } \
        return functions; \
    }
