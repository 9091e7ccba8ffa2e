#include <fido.h>
#include <fido/credman.h>

#include "../late.h"

#define NW_FIDO_FUNCTIONS(F) \
    F(fido_assert_allow_cred) F(fido_assert_count) F(fido_assert_flags) F(fido_assert_free) \
    F(fido_assert_hmac_secret_len) F(fido_assert_hmac_secret_ptr) F(fido_assert_id_len) F(fido_assert_id_ptr) \
    F(fido_assert_new) F(fido_assert_set_clientdata_hash) F(fido_assert_set_extensions) F(fido_assert_set_hmac_salt) \
    F(fido_assert_set_rp) F(fido_assert_set_up) F(fido_assert_set_uv) F(fido_assert_user_name) \
    F(fido_cbor_info_extensions_len) F(fido_cbor_info_extensions_ptr) F(fido_cbor_info_free) \
    F(fido_cbor_info_maxcredcntlst) F(fido_cbor_info_maxcredidlen) F(fido_cbor_info_maxmsgsiz) F(fido_cbor_info_new) \
    F(fido_cbor_info_options_len) F(fido_cbor_info_options_name_ptr) F(fido_cbor_info_options_value_ptr) \
    F(fido_cred_exclude) F(fido_cred_free) F(fido_cred_id_len) F(fido_cred_id_ptr) F(fido_cred_new) \
    F(fido_cred_set_clientdata_hash) F(fido_cred_set_extensions) F(fido_cred_set_prot) F(fido_cred_set_rk) \
    F(fido_cred_set_rp) F(fido_cred_set_type) F(fido_cred_set_user) F(fido_cred_set_uv) F(fido_dev_cancel) \
    F(fido_dev_close) F(fido_dev_free) F(fido_dev_get_assert) F(fido_dev_get_cbor_info) F(fido_dev_get_retry_count) \
    F(fido_dev_get_touch_begin) F(fido_dev_get_touch_status) F(fido_dev_has_pin) F(fido_dev_has_uv) \
    F(fido_dev_is_fido2) F(fido_dev_make_cred) F(fido_dev_new) F(fido_dev_open) F(fido_dev_set_io_functions) \
    F(fido_dev_set_timeout) F(fido_dev_supports_cred_prot) F(fido_init) F(fido_strerr) \
    F(fido_cred_user_name) F(fido_credman_get_dev_rk) F(fido_credman_rk) F(fido_credman_rk_count) \
    F(fido_credman_rk_free) F(fido_credman_rk_new) F(fido_dev_supports_credman)
NW_LATE(nw_fido, "libfido2.so.1", NW_FIDO_FUNCTIONS)
