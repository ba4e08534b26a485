#include "seeds.h"
#define sgs_forest sgs_seeds
#define sgs_forest_plant sgs_seeds_plant
#define sgs_forest_open sgs_seeds_open
#define sgs_forest_regrow sgs_seeds_regrow
#define sgs_forest_commit sgs_seeds_commit
#define sgs_forest_tapes sgs_seeds_tapes
