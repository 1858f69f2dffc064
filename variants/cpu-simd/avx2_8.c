#define SLAB_VECTORS 8
#include "avx2.h"
