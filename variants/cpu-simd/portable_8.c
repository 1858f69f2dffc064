#define SLAB_VECTORS 8
#include "portable.h"
