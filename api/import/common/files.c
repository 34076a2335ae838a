// The index is three sorted tables, so that no choice of names makes a lookup slow.
#include "api/import/common/files.h"

#include "api/base/percent.h"
#include "api/import/common/file_name.h"
#include "renderer/base/vec.h"

#include <assert.h>
#include <stdlib.h>

// A name is indexed whole, and by its last components up to this number.
constexpr size_t MAX_SUFFIX_COMPONENTS = 8;
// Of equally good matches the earliest file wins, but only this many are compared.
constexpr size_t MAX_TIE_COUNT = 64;

// Ordered by its members.
typedef struct IndexEntry {
    const char *key;
    const char *folded_name; // "" except in FileIndex.suffixes
    size_t item_index;
} IndexEntry;

typedef struct IndexTable {
    IndexEntry *entries;
    size_t count, capacity;
} IndexTable;

typedef struct FileIndex {
    IndexTable names;      // as given
    IndexTable decomposed; // names and aliases in normal form D, where that differs from the name
    IndexTable suffixes;   // of case-folded names and aliases
} FileIndex;

// Building

static bool add_entry(IndexTable *table, IndexEntry entry, Arena *arena) {
    table->entries = arena_grow(arena, table->entries, &table->capacity, table->count + 1, sizeof entry);
    if (!table->entries || !entry.key)
        return false;
    table->entries[table->count++] = entry;
    return true;
}

static const char *copy_string(Arena *arena, const char *text) {
    return arena_copy(arena, text, strlen(text) + 1, 1);
}

// Indexes the normal forms of `spelling`, which is the name or the alias of the item called `name`. With a
// NULL
// `*folded_name`, it sets that to the folded `spelling`.
static bool add_normal_forms(FileIndex *index, size_t item_index, const char *name, const char *spelling,
                             const char **folded_name, Arena *arena) {
    char path[FILE_PATH_MAX] = "", key[FILE_KEY_MAX];
    if (!file_path_append(path, &(size_t){0}, spelling, strlen(spelling)))
        return true;
    file_path_decompose(path, key);
    if (strcmp(key, name) != 0 &&
        !add_entry(&index->decomposed, (IndexEntry){copy_string(arena, key), "", item_index}, arena))
        return false;
    file_path_fold(path, key);
    const char *folded = copy_string(arena, key);
    *folded_name = *folded_name ? *folded_name : folded;
    bool is_added = add_entry(&index->suffixes, (IndexEntry){folded, *folded_name, item_index}, arena);
    for (size_t i = strlen(key), component_count = 0;
         is_added && i-- > 0 && component_count < MAX_SUFFIX_COMPONENTS;)
        if (key[i] == '/') {
            is_added =
                add_entry(&index->suffixes, (IndexEntry){folded + i + 1, *folded_name, item_index}, arena);
            component_count++;
        }
    return is_added;
}

static int compare_entries(const void *first, const void *second) {
    const IndexEntry *a = first, *b = second;
    int order = strcmp(a->key, b->key);
    order = order ? order : strcmp(a->folded_name, b->folded_name);
    return order ? order : (a->item_index > b->item_index) - (a->item_index < b->item_index);
}

bool files_build_index(Files *files, const Bytes *aliases, const TaskContext *work) {
    FileIndex *index = ARENA_ZEROED(work->arena, FileIndex, 1);
    if (!index)
        return false;
    for (size_t i = 0; i < files->count; i++) {
        const char *name = files->items[i].name, *folded_name = NULL;
        if (is_cancelled(work) || !add_entry(&index->names, (IndexEntry){name, "", i}, work->arena) ||
            !add_normal_forms(index, i, name, name, &folded_name, work->arena))
            return false;
        char alias[FILE_PATH_MAX] = "";
        if (aliases && aliases[i].size < sizeof alias)
            memcpy(alias, aliases[i].data, aliases[i].size);
        if (alias[0] && strcmp(alias, name) != 0 &&
            !add_normal_forms(index, i, name, alias, &folded_name, work->arena))
            return false;
    }
    const IndexTable *tables[] = {&index->names, &index->decomposed, &index->suffixes};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (tables[i]->count > 1)
            qsort(tables[i]->entries, tables[i]->count, sizeof(IndexEntry), compare_entries);
    files->index = index;
    return true;
}

// Lookup

// Returns the earliest item with this `key` whose folded name starts with the `prefix_size` bytes of
// `prefix`.
static const NamedFile *search_table(const Files *files, const IndexTable *table, const char *key,
                                     const char *prefix, size_t prefix_size) {
    size_t low = 0;
    for (size_t high = table->count; low < high;) {
        const IndexEntry *middle = &table->entries[(low + high) / 2];
        int order = strcmp(middle->key, key);
        if ((order ? order : strncmp(middle->folded_name, prefix, prefix_size)) < 0)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    size_t item_index = SIZE_MAX;
    for (size_t i = low; i < MIN(table->count, low + MAX_TIE_COUNT); i++) {
        const IndexEntry *entry = &table->entries[i];
        if (strcmp(entry->key, key) != 0 || strncmp(entry->folded_name, prefix, prefix_size) != 0)
            break;
        item_index = MIN(item_index, entry->item_index);
    }
    return item_index == SIZE_MAX ? NULL : &files->items[item_index];
}

const NamedFile *files_find_exact(const Files *files, const char *name) {
    assert(files->index || files->count == 0);
    return files->index ? search_table(files, &files->index->names, name, "", 0) : NULL;
}

// Of the items that end in `suffix`, returns the one that shares most leading directories with `directory`.
static const NamedFile *find_nearest(const Files *files, const char *suffix, const char *directory) {
    const NamedFile *nearest = NULL;
    for (size_t size = 0;; size += strcspn(directory + size, "/") + 1) {
        const NamedFile *file = search_table(files, &files->index->suffixes, suffix, directory, size);
        nearest = file ? file : nearest;
        if (!file || directory[size] == '\0')
            return nearest;
    }
}

// `directory` is that of the referring file. Both it and `path` come from file_path_append.
static const NamedFile *find_best_match(const Files *files, const char *directory, const char *path) {
    const NamedFile *file = files_find_exact(files, path);
    if (file || files->count == 0)
        return file;
    char key[FILE_KEY_MAX], folded_directory[FILE_KEY_MAX + 1];
    file_path_decompose(path, key);
    if ((file = files_find_exact(files, key)) ||
        (file = search_table(files, &files->index->decomposed, key, "", 0)))
        return file;
    file_path_fold(directory, folded_directory);
    if (directory[0])
        memcpy(strchr(folded_directory, '\0'), "/", sizeof "/");
    file_path_fold(path, key);
    for (const char *suffix = key; !file && *suffix; suffix += strspn(suffix, "/")) {
        file = find_nearest(files, suffix, folded_directory);
        suffix += strcspn(suffix, "/");
    }
    return file;
}

const NamedFile *files_find(const Files *files, const char *from, const char *reference) {
    char directory[FILE_PATH_MAX] = "", path[FILE_PATH_MAX] = "";
    size_t parent_count = 0;
    const char *directory_end = strrchr(from, '/');
    if (!file_path_append(directory, &parent_count, from, directory_end ? (size_t)(directory_end - from) : 0))
        return NULL;
    if (reference[0] == '/' || reference[0] == '\\')
        parent_count = 0;
    else
        memcpy(path, directory, strlen(directory) + 1);
    if (!file_path_append(path, &parent_count, reference, strlen(reference)) || !path[0])
        return NULL;

    const NamedFile *file = find_best_match(files, directory, path);
    if (file || files->neighbors)
        return file ? file : files->neighbors->find(files->neighbors, parent_count, path);
    // multipart_parse decodes names, so a part whose real name contains an escape is found decoded.
    if (!strchr(path, '%'))
        return NULL;
    percent_decode(path);
    return find_best_match(files, directory, path);
}
