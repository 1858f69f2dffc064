#define SLAB_VECTORS 6
#include "avx512.h"
