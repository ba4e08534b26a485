#ifndef SGS_BNPP_LOWMC_STATEMENT_H
#define SGS_BNPP_LOWMC_STATEMENT_H

#include "lowmc/parties.h"

/* The ciphertext enters through the output shares. */
typedef sgs_lowmc_constants sgs_statement;

#endif
