#define SLAB_VECTORS 4
#include "avx512.h"
