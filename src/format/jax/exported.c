#include "format/jax/exported.h"

#include <string.h>

#include "format/bytecode/bytecode.h"
#include "format/flatbuffer/flatbuffer.h"

enum { EXPORTED_PLATFORMS = 9, EXPORTED_MODULE = 13 };

/* The file has no identifier, so it is known by the bytecode in its place. */
JaxExported jax_exported_read(Bytes contents)
{
    FlatBuffer buffer = flat_buffer(contents);
    FlatTable root = flat_root(&buffer);
    JaxExported exported = {flat_blob(root, EXPORTED_MODULE), -1};
    if (!is_mlir_bytecode(exported.bytecode))
        return (JaxExported){.cpu_index = -1};
    FlatVector platforms = flat_vector(root, EXPORTED_PLATFORMS, FLAT_OFFSET_BYTES);
    for (int i = 0; platforms.count > 1 && i < platforms.count; i++) {
        Bytes name = flat_blob_at(platforms, i);
        if (name.size == strlen("cpu") && memcmp(name.at, "cpu", name.size) == 0)
            exported.cpu_index = i;
    }
    return exported;
}
