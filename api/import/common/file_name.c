#include "api/import/common/file_name.h"

#include <string.h>
#include <utf8proc.h>

bool file_path_append(char output[static FILE_PATH_MAX], size_t *parent_count, const char *path,
                      size_t size) {
    size_t length = strlen(output);
    for (size_t offset = 0, component_size; offset < size; offset += component_size + 1) {
        const char *component = path + offset;
        component_size = strcspn(component, "/\\");
        if (component_size == 2 && component[0] == '.' && component[1] == '.') {
            *parent_count += length == 0;
            while (length > 0 && output[--length] != '/')
                ;
        } else if (component_size > 1 || (component_size == 1 && component[0] != '.')) {
            if (length + component_size + 2 > FILE_PATH_MAX)
                return false;
            if (length > 0)
                output[length++] = '/';
            memcpy(output + length, component, component_size);
            length += component_size;
        }
    }
    output[length] = '\0';
    return true;
}

static bool is_ascii(const char *text, size_t size) {
    unsigned char all_bits = 0;
    for (size_t i = 0; i < size; i++)
        all_bits |= text[i];
    return all_bits < 0x80;
}

// Writes at most 3 * `size` bytes to `key`, and returns their end.
static char *normalize_component(const char *component, size_t size, bool folds_case, char *key) {
    if (!is_ascii(component, size)) {
        utf8proc_int32_t buffer[FILE_KEY_MAX];
        utf8proc_option_t options = UTF8PROC_DECOMPOSE | (folds_case ? UTF8PROC_CASEFOLD : 0);
        utf8proc_ssize_t length = utf8proc_decompose((const utf8proc_uint8_t *)component,
                                                     (utf8proc_ssize_t)size, buffer, FILE_KEY_MAX, options);
        length = length >= 0 && length < FILE_KEY_MAX ? utf8proc_reencode(buffer, length, options) : -1;
        if (length >= 0 && (size_t)length <= 3 * size)
            return mempcpy(key, buffer, length);
    }
    for (size_t i = 0; i < size; i++)
        key[i] = (char)(folds_case && component[i] >= 'A' && component[i] <= 'Z' ? component[i] - 'A' + 'a'
                                                                                 : component[i]);
    return key + size;
}

static void normalize_path(const char *path, bool folds_case, char *key) {
    do {
        size_t size = strcspn(path, "/");
        key = normalize_component(path, size, folds_case, key);
        path += size;
        *key++ = *path;
    } while (*path++);
}

void file_path_decompose(const char *path, char key[static FILE_KEY_MAX]) {
    normalize_path(path, false, key);
}
void file_path_fold(const char *path, char key[static FILE_KEY_MAX]) { normalize_path(path, true, key); }
