#define SLAB_VECTORS 4
#include "avx2.h"
