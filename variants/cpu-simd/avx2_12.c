#define SLAB_VECTORS 12
#include "avx2.h"
