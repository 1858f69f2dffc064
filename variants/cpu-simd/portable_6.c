#define SLAB_VECTORS 6
#include "portable.h"
