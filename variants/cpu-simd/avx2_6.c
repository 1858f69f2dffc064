#define SLAB_VECTORS 6
#include "avx2.h"
