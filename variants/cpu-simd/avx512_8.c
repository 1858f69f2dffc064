#define SLAB_VECTORS 8
#include "avx512.h"
