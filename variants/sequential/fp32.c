typedef float real;
#define LOOPS loops_fp32
#include "loops.h"
