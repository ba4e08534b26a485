#ifndef SGS_BNPP_RAIN_STATEMENT_H
#define SGS_BNPP_RAIN_STATEMENT_H

#include "views/field.h"

typedef struct {
    sgs_field first_input; /* the first S-box's input, less the key */
    sgs_field ciphertext;
} sgs_statement;

#endif
