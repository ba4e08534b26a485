#include "randombytes.h"
