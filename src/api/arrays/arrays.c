/* Making, reading and writing lists of arrays. */
#include "api/arrays/arrays.h"
#include "api/files/file_system.h"

#include <string.h>

#include "api/load.h"
#include "format/numpy/numpy.h"
#include "format/numpy/zip.h"
#include "format/safetensors/safetensors.h"
#include "ir/element.h"

tensel_error *tensel_arrays_new(const tensel_environment *environment, tensel_arrays **arrays)
{
    *arrays = owner_new(environment, sizeof **arrays);
    return *arrays ? NULL : error_out_of_memory();
}

void tensel_arrays_free(tensel_arrays *arrays)
{
    owner_free((Owner *)arrays);
}

tensel_tensors tensel_arrays_list(const tensel_arrays *arrays)
{
    return tensor_list_view(arrays->tensors);
}

void arrays_extend(tensel_arrays *arrays, const NamedArray *added, int count, bool replace)
{
    Context *cx = arrays->owner.cx;
    NamedArrays all = replace ? (NamedArrays){0} : arrays->arrays;
    TensorList tensors = replace ? (TensorList){0} : arrays->tensors;
    for (int i = 0; i < count; i++) {
        tensel_tensor tensor = {added[i].name, .data = added[i].data};
        type_to_public(cx, added[i].type, &tensor.type);
        PUSH(cx->arena, all, added[i]);
        PUSH(cx->arena, tensors, tensor);
    }
    arrays->arrays = all;
    arrays->tensors = tensors;
}

static void fill_randomly(const NamedArray *array, uint64_t seed)
{
    bool complex = type_is_complex(array->type);
    const Type *part = complex ? array->type->element->element : array->type->element;
    bool floats = type_is_float(part);
    int64_t count = type_element_count(array->type) * (complex ? 2 : 1);
    uint64_t stream = hash_combine(1, seed), choices = part->bits < 4 ? 2 : 8;
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = hash_combine(hash_combine(stream, (uint64_t)i), stream) >> 11;
        if (floats)
            element_set_float(part, array->data, i, (double)bits * 0x1p-52 - 1);
        else
            element_set_integer(part, array->data, i, (int64_t)(bits % choices));
    }
}

typedef struct {
    tensel_arrays *arrays;
    tensel_tensor tensor;
    const uint64_t *seed;
} AddRequest;

static Status add(Context *cx, Arena *scratch, void *argument)
{
    (void)scratch;
    const AddRequest *request = argument;
    tensel_tensor tensor = request->tensor;
    TRY(check_given_type(cx, tensor.name ? tensor.name : "the tensor", tensor.type));
    NamedArray array = {tensor.name ? intern(cx, tensor.name) : NULL, type_from_public(cx, tensor.type)};
    size_t size = tensel_type_bytes(tensor.type);
    array.data =
        tensor.data ? array_copy_data(cx->arena, array.type, tensor.data) : arena_allocate_blob(cx->arena, size);
    if (request->seed)
        fill_randomly(&array, *request->seed);
    else if (!tensor.data)
        memset(array.data, 0, size);
    arrays_extend(request->arrays, &array, 1, false);
    return STATUS_OK;
}

tensel_error *tensel_arrays_add(tensel_arrays *arrays, tensel_tensor tensor)
{
    return owner_call(&arrays->owner, add, &(AddRequest){arrays, tensor});
}

tensel_error *tensel_arrays_add_random(tensel_arrays *arrays, tensel_tensor tensor, uint64_t seed)
{
    return owner_call(&arrays->owner, add, &(AddRequest){arrays, tensor, &seed});
}

typedef struct {
    tensel_arrays *arrays;
    const char *path, *name;
} FileRequest;

static Status read_any(Context *cx, Arena *scratch, const char *file, Bytes contents, NamedArrays *arrays)
{
    if (zip_recognize(contents))
        return npz_read(cx, scratch, file, contents, arrays);
    if (npy_recognize(contents)) {
        PUSH(scratch, *arrays, {0});
        return npy_read(cx, scratch, file, contents, arrays->at);
    }
    if (safetensors_recognize(contents))
        return safetensors_read(cx, scratch, file, contents, arrays);
    return error_at(cx, NULL, "%s is not a .npy, .npz or .safetensors file", file);
}

static Status read_arrays(Context *cx, Arena *scratch, void *argument)
{
    const FileRequest *request = argument;
    const char *file = path_for_messages(request->path);
    Bytes contents;
    NamedArrays found = {0};
    TRY(read_or_report(cx, scratch, request->path, &contents));
    TRY(read_any(cx, scratch, file, contents, &found));
    if (request->name && found.count != 1)
        return error_at(cx, NULL, "%s holds %d arrays; expected one, for '%s'", file, found.count, request->name);
    if (request->name)
        found.at[0].name = intern(cx, request->name);
    arrays_extend(request->arrays, found.at, found.count, false);
    return STATUS_OK;
}

tensel_error *tensel_arrays_read(tensel_arrays *arrays, const char *path, const char *name)
{
    return owner_call(&arrays->owner, read_arrays, &(FileRequest){arrays, path, name});
}

static Status write_arrays(Context *cx, Arena *scratch, void *argument)
{
    const FileRequest *request = argument;
    NamedArrays arrays = {0};
    for (int i = 0; i < request->arrays->arrays.count; i++) {
        PUSH(scratch, arrays, request->arrays->arrays.at[i]);
        if (!arrays.at[i].name)
            arrays.at[i].name = arena_format(scratch, "arr_%d", i);
    }

    const char *dot = strrchr(request->path, '.'), *extension = dot ? dot : "";
    Pieces pieces = {0};
    if (strcmp(extension, ".safetensors") == 0)
        TRY(safetensors_write(cx, scratch, arrays, &pieces));
    else if (strcmp(extension, ".npy") != 0)
        TRY(npz_write(cx, scratch, arrays, &pieces));
    else if (arrays.count == 1)
        npy_write(cx, scratch, arrays.at, &pieces);
    else
        return error_at(cx, NULL, "%s can hold one array, but there are %d; write .npz instead", request->path,
                        arrays.count);
    return write_or_report(cx, scratch, request->path, pieces.at, pieces.count);
}

tensel_error *tensel_arrays_write(tensel_arrays *arrays, const char *path)
{
    return owner_call(&arrays->owner, write_arrays, &(FileRequest){arrays, path});
}
