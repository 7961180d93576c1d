/* Files of tensel's own source that go into exported C. embed.cmake makes the table. */
#pragma once

typedef struct {
    const char *path; /* from src/; NULL after the last */
    const char *text;
} EmbeddedFile;

extern const EmbeddedFile EMBEDDED_FILES[];
