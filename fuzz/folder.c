#include "folder.h"

#include <string.h>

static const char BEFORE[] = "\n==> ", AFTER[] = " <==\n";
enum { MARK_BYTES = sizeof BEFORE - 1 };

int list_members(const char *input, size_t size, Member members[MOST_MEMBERS])
{
    const char *at = input, *end = input + size;
    int count = 0;
    while (count < MOST_MEMBERS && end - at > MARK_BYTES && memcmp(at, BEFORE, MARK_BYTES) == 0) {
        const char *name = at + MARK_BYTES, *name_end = memmem(name, (size_t)(end - name), AFTER, MARK_BYTES);
        if (!name_end || (size_t)(name_end - name) >= sizeof members->name)
            break;
        const char *start = name_end + MARK_BYTES, *next = memmem(start, (size_t)(end - start), BEFORE, MARK_BYTES);
        at = next ? next : end;
        members[count] = (Member){.offset = (size_t)(start - input), .size = (size_t)(at - start)};
        memcpy(members[count++].name, name, (size_t)(name_end - name));
    }
    return count;
}
