#include <qrencode.h>

#include "../late.h"

#define NW_QRENCODE_FUNCTIONS(F) F(QRcode_encodeString) F(QRcode_free)
NW_LATE(nw_qrencode, "libqrencode.so.4", NW_QRENCODE_FUNCTIONS)
