#include "core/api/solve.h"
