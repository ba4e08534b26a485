/* The sizes of Helium+AES. */
#ifndef SGS_HELIUM_AES_PARAMS_H
#define SGS_HELIUM_AES_PARAMS_H

#include "mpc_params.h"

#define SGS_SCHEME_NAME "Helium+AES"
#define SGS_SCHEME_KEY_BYTES 16
#define SGS_SCHEME_TEXT_BYTES 16
/* After the opening: offsets of the key, 184 inverses and 2 * 99 products, then three elements. */
#define SGS_SCHEME_SIGNATURE_BYTES                                                                 \
    (SGS_MPC_HEADER_BYTES +                                                                        \
     SGS_MPC_REPETITIONS * (SGS_MPC_OPENING_BYTES + 16 + 184 + 2 * 99 + 3 * 18))
#define SGS_SCHEME_STACK_BYTES 32768

#endif
