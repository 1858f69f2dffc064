#define SLAB_VECTORS 12
#include "avx512.h"
