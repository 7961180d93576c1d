/* legalize_to_tflite. */
#include "pass/to_tflite/normal_form.h"

Status legalize_to_tflite(Context *cx, Op *module, const char *options)
{
    (void)options;
    return op_error(cx, module, "cannot be written in tfl ops yet");
}
