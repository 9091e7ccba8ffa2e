#include <curl/curl.h>

#include "../late.h"

#define NW_CURL_FUNCTIONS(F) \
    F(curl_easy_cleanup) F(curl_easy_getinfo) F(curl_easy_header) F(curl_easy_init) F(curl_easy_setopt) \
    F(curl_easy_strerror) F(curl_global_init) F(curl_multi_add_handle) F(curl_multi_cleanup) F(curl_multi_info_read) \
    F(curl_multi_init) F(curl_multi_perform) F(curl_multi_poll) F(curl_multi_remove_handle) F(curl_multi_strerror) \
    F(curl_multi_wakeup) F(curl_slist_append) F(curl_slist_free_all) F(curl_free) F(curl_url) \
    F(curl_url_cleanup) F(curl_url_get) F(curl_url_set) F(curl_easy_perform) F(curl_easy_reset) \
    F(curl_multi_setopt)
NW_LATE(nw_curl, "libcurl.so.4", NW_CURL_FUNCTIONS)

// Swift cannot call variadic C functions.
static inline CURLcode nw_curl_set_long(struct nw_curl curl, CURL *handle, CURLoption option, long value) {
    return (curl.curl_easy_setopt)(handle, option, value);
}

static inline CURLcode nw_curl_set_pointer(struct nw_curl curl, CURL *handle, CURLoption option, const void *value) {
    return (curl.curl_easy_setopt)(handle, option, value);
}

static inline CURLcode nw_curl_set_string(struct nw_curl curl, CURL *handle, CURLoption option, const char *value) {
    return (curl.curl_easy_setopt)(handle, option, value);
}

static inline CURLcode nw_curl_set_writer(struct nw_curl curl, CURL *handle, curl_write_callback callback) {
    return (curl.curl_easy_setopt)(handle, CURLOPT_WRITEFUNCTION, callback);
}

static inline CURLcode nw_curl_set_reader(struct nw_curl curl, CURL *handle, curl_read_callback callback) {
    return (curl.curl_easy_setopt)(handle, CURLOPT_READFUNCTION, callback);
}

static inline CURLcode nw_curl_set_seeker(struct nw_curl curl, CURL *handle, curl_seek_callback callback) {
    return (curl.curl_easy_setopt)(handle, CURLOPT_SEEKFUNCTION, callback);
}

static inline CURLMcode nw_curl_keep_connections(struct nw_curl curl, CURLM *multi, long count) {
    return (curl.curl_multi_setopt)(multi, CURLMOPT_MAXCONNECTS, count);
}

static inline long nw_curl_status(struct nw_curl curl, CURL *handle) {
    long status = 0;
    (curl.curl_easy_getinfo)(handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

// Whether the check of the certificate's chain failed. The result stays 1 if libcurl stops earlier, at the host's name.
static inline _Bool nw_curl_refused_chain(struct nw_curl curl, CURL *handle) {
    long result = 0;
    (curl.curl_easy_getinfo)(handle, CURLINFO_SSL_VERIFYRESULT, &result);
    return result > 1;
}

// How much of the request's body libcurl has handed to the system.
static inline long nw_curl_sent(struct nw_curl curl, CURL *handle) {
    curl_off_t count = 0;
    (curl.curl_easy_getinfo)(handle, CURLINFO_SIZE_UPLOAD_T, &count);
    return (long)count;
}

static inline const char *nw_curl_content_type(struct nw_curl curl, CURL *handle) {
    char *type = NULL;
    (curl.curl_easy_getinfo)(handle, CURLINFO_CONTENT_TYPE, &type);
    return type;
}

// The server's own certificate in PEM, or NULL. It lives as long as the handle.
static inline const char *nw_curl_certificate(struct nw_curl curl, CURL *handle) {
    struct curl_certinfo *chain = NULL;
    (curl.curl_easy_getinfo)(handle, CURLINFO_CERTINFO, &chain);
    if (!chain || chain->num_of_certs < 1) return NULL;
    for (struct curl_slist *field = chain->certinfo[0]; field; field = field->next) {
        if (strncmp(field->data, "Cert:", 5) == 0) return field->data + 5;
    }
    return NULL;
}

static inline CURLcode nw_curl_set_blob(
    struct nw_curl curl, CURL *handle, CURLoption option, const void *bytes, size_t count) {
    struct curl_blob blob = {(void *)bytes, count, CURL_BLOB_COPY};
    return (curl.curl_easy_setopt)(handle, option, &blob);
}
