typedef double real;
#define LOOPS loops_fp64
#include "loops.h"
