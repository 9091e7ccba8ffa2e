#include <microhttpd.h>

#include "../late.h"

#define NW_MHD_FUNCTIONS(F) \
    F(MHD_add_response_header) F(MHD_create_response_from_buffer) F(MHD_destroy_response) F(MHD_get_connection_info) \
    F(MHD_get_connection_values) F(MHD_queue_response) F(MHD_resume_connection) F(MHD_start_daemon) F(MHD_stop_daemon) \
    F(MHD_suspend_connection) F(MHD_add_connection)
NW_LATE(nw_mhd, "libmicrohttpd.so.12", NW_MHD_FUNCTIONS)

// A daemon of one thread, which takes every connection that it is handed. Swift cannot call variadic C functions.
static inline struct MHD_Daemon *nw_mhd_start(
    struct nw_mhd mhd, size_t connection_memory,
    unsigned idle_seconds, const char *certificates, const char *key, MHD_AccessHandlerCallback handler,
    MHD_RequestCompletedCallback completed, MHD_NotifyConnectionCallback connected,
    void *(*requested)(void *, const char *, struct MHD_Connection *), void *context) {
    struct MHD_OptionItem tls[] = {
        {key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, (void *)key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)certificates},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, (void *)"NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END, 0, NULL}};
    return mhd.MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME | (key ? MHD_USE_TLS : 0),
        0, NULL, NULL, handler, context,
        MHD_OPTION_CONNECTION_LIMIT, 1u << 30,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, connection_memory,
        MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds,
        MHD_OPTION_NOTIFY_COMPLETED, completed, context,
        MHD_OPTION_NOTIFY_CONNECTION, connected, context,
        MHD_OPTION_URI_LOG_CALLBACK, requested, context,
        MHD_OPTION_ARRAY, tls,
        MHD_OPTION_END);
}

static inline int nw_mhd_descriptor(struct nw_mhd mhd, struct MHD_Connection *connection) {
    const union MHD_ConnectionInfo *info = mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    return info ? info->connect_fd : -1;
}

static inline const struct sockaddr *nw_mhd_peer(struct nw_mhd mhd, struct MHD_Connection *connection) {
    const union MHD_ConnectionInfo *info = mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
    return info ? info->client_addr : NULL;
}

static inline size_t nw_mhd_head_size(struct nw_mhd mhd, struct MHD_Connection *connection) {
    const union MHD_ConnectionInfo *info =
        mhd.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE);
    return info ? info->header_size : 0;
}

// It closes the descriptor if it fails.
static inline enum MHD_Result nw_mhd_add(
    struct nw_mhd mhd, struct MHD_Daemon *daemon, int descriptor, const struct sockaddr_storage *peer, socklen_t size) {
    return mhd.MHD_add_connection(daemon, descriptor, (const struct sockaddr *)peer, size);
}

// Swift's Glibc module leaves accept4 out.
static inline int nw_accept(int listener, struct sockaddr_storage *peer, socklen_t *size) {
    extern int accept4(int, struct sockaddr *, socklen_t *, int);
    return accept4(listener, (struct sockaddr *)peer, size, SOCK_CLOEXEC | SOCK_NONBLOCK);
}
