#include "format/mlir/directive.h"
const Directive TENSORFLOW_DIRECTIVES[] = {{0}};
