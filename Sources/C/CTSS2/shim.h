// The templates are nested unions, which C spells far more plainly than Swift.
#include <tss2/tss2_esys.h>
#include <tss2/tss2_mu.h>
#include <tss2/tss2_tctildr.h>

#include "../late.h"

// The marshalling functions are in a library that this one needs.
#define NW_ESYS_FUNCTIONS(F) \
    F(Esys_Create) F(Esys_CreatePrimary) F(Esys_Finalize) F(Esys_FlushContext) F(Esys_Free) F(Esys_Initialize) \
    F(Esys_GetCapability) F(Esys_Load) F(Esys_StartAuthSession) F(Esys_TRSess_SetAttributes) F(Esys_TR_GetName) \
    F(Esys_TR_SetAuth) F(Esys_Unseal) \
    F(Tss2_MU_TPM2B_PRIVATE_Marshal) F(Tss2_MU_TPM2B_PRIVATE_Unmarshal) F(Tss2_MU_TPM2B_PUBLIC_Marshal) \
    F(Tss2_MU_TPM2B_PUBLIC_Unmarshal)
NW_LATE(nw_esys, "libtss2-esys.so.0", NW_ESYS_FUNCTIONS)

#define NW_TCTI_FUNCTIONS(F) \
    F(Tss2_TctiLdr_Finalize) F(Tss2_TctiLdr_Initialize)
NW_LATE(nw_tcti, "libtss2-tctildr.so.0", NW_TCTI_FUNCTIONS)

// A TPM derives the same key from the same template until it is cleared. Changing this orphans every sealed key.
static inline TPM2B_PUBLIC nw_primary_template(void) {
    return (TPM2B_PUBLIC){.publicArea = {
        .type = TPM2_ALG_ECC,
        .nameAlg = TPM2_ALG_SHA256,
        .objectAttributes = TPMA_OBJECT_FIXEDTPM | TPMA_OBJECT_FIXEDPARENT | TPMA_OBJECT_SENSITIVEDATAORIGIN
            | TPMA_OBJECT_USERWITHAUTH | TPMA_OBJECT_NODA | TPMA_OBJECT_RESTRICTED | TPMA_OBJECT_DECRYPT,
        .parameters.eccDetail = {
            .symmetric = {.algorithm = TPM2_ALG_AES, .keyBits.aes = 128, .mode.aes = TPM2_ALG_CFB},
            .scheme.scheme = TPM2_ALG_NULL,
            .curveID = TPM2_ECC_NIST_P256,
            .kdf.scheme = TPM2_ALG_NULL,
        },
    }};
}

// The chip counts wrong answers, and locks out, only for an object without NODA.
static inline TPM2B_PUBLIC nw_sealed_template(_Bool counts_failures) {
    return (TPM2B_PUBLIC){.publicArea = {
        .type = TPM2_ALG_KEYEDHASH,
        .nameAlg = TPM2_ALG_SHA256,
        .objectAttributes = TPMA_OBJECT_FIXEDTPM | TPMA_OBJECT_FIXEDPARENT | TPMA_OBJECT_USERWITHAUTH
            | (counts_failures ? 0 : TPMA_OBJECT_NODA),
        .parameters.keyedHashDetail.scheme.scheme = TPM2_ALG_NULL,
    }};
}

static inline TPMT_SYM_DEF nw_session_cipher(void) {
    return (TPMT_SYM_DEF){.algorithm = TPM2_ALG_AES, .keyBits.aes = 128, .mode.aes = TPM2_ALG_CFB};
}

static const TPM2_SE nw_hmac_session = TPM2_SE_HMAC;
static const TPM2_ALG_ID nw_sha256 = TPM2_ALG_SHA256;
static const TPMA_SESSION nw_encrypt_reply = TPMA_SESSION_CONTINUESESSION | TPMA_SESSION_ENCRYPT;
static const TPMA_SESSION nw_encrypt_both = TPMA_SESSION_CONTINUESESSION | TPMA_SESSION_ENCRYPT | TPMA_SESSION_DECRYPT;

static const TPM2_CAP nw_properties = TPM2_CAP_TPM_PROPERTIES;
static const TPM2_PT nw_permanent_flags = TPM2_PT_PERMANENT;
static const TPM2_PT nw_failure_count = TPM2_PT_LOCKOUT_COUNTER;
static const TPM2_PT nw_failure_limit = TPM2_PT_MAX_AUTH_FAIL;
static const TPM2_PT nw_recovery_seconds = TPM2_PT_LOCKOUT_INTERVAL;
static const TPMA_PERMANENT nw_has_lockout_password = TPMA_PERMANENT_LOCKOUTAUTHSET;

// A TPM that lacks a property answers with the next one that it has.
static inline _Bool nw_first_property(const TPMS_CAPABILITY_DATA *answer, TPM2_PT property, UINT32 *value) {
    const TPML_TAGGED_TPM_PROPERTY *list = &answer->data.tpmProperties;
    if (answer->capability != nw_properties || list->count == 0 || list->tpmProperty[0].property != property) return 0;
    *value = list->tpmProperty[0].value;
    return 1;
}

static inline _Bool nw_is_locked_out(TSS2_RC code) { return code == TPM2_RC_LOCKOUT; }

static inline _Bool nw_is_busy(TSS2_RC code) {
    return code == TPM2_RC_OBJECT_MEMORY || code == TPM2_RC_SESSION_MEMORY || code == TPM2_RC_SESSION_HANDLES
        || code == TPM2_RC_RETRY || code == TPM2_RC_YIELDED || code == TPM2_RC_TESTING;
}

static inline _Bool nw_is_unreachable(TSS2_RC code) { return (code & TSS2_RC_LAYER_MASK) == TSS2_TCTI_RC_LAYER; }

// A format-one code also says which session or parameter it is about.
static inline _Bool nw_is_bad_authorization(TSS2_RC code) {
    TSS2_RC cause = code & ~(TSS2_RC)(TPM2_RC_N_MASK | TPM2_RC_P);
    return cause == TPM2_RC_BAD_AUTH || cause == TPM2_RC_AUTH_FAIL;
}
