#include "api/import/3mf/part_name.h"

#include <stdio.h>

// files_find decodes `part_name`. This covers the opposite case: the Open Packaging Conventions encode spaces
// and non-ASCII bytes in a zip entry's name, while the XML may have them verbatim.
const NamedFile *threemf_find_part(const Import *import, const char *from, const char *part_name) {
    const NamedFile *file = files_find(import->files, from, part_name);
    char *encoded = file ? NULL : arena_alloc(import->scratch, strlen(part_name) + 1, 3), *output = encoded;
    if (!encoded)
        return file;
    for (; *part_name; part_name++) {
        unsigned char byte = *part_name;
        output += snprintf(output, 4, byte == ' ' || byte >= 0x80 ? "%%%02X" : "%c", byte);
    }
    *output = '\0';
    return files_find(import->files, from, encoded);
}
