#define SLAB_VECTORS 12
#include "portable.h"
