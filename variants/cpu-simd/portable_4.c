#define SLAB_VECTORS 4
#include "portable.h"
