// Writes zip archives in steps, so that entries can be compressed and stored as they are drawn, by any
// process.
#pragma once

#include "renderer/base/bytes.h"
#include "renderer/base/work.h"

// What an archive must know of an entry besides its bytes. An entry is below 4 GiB; the archive need not be.
typedef struct ZipFacts {
    uint32_t crc, size; // before deflating
    bool deflated;
} ZipFacts;

typedef struct ZipEntry {
    char name[48];
    Bytes packed;
    ZipFacts facts;
} ZipEntry;

// Both are false if the work was stopped or memory was refused.

// With `deflate`, replaces the bytes by others in the work's arena.
[[nodiscard]] bool zip_pack(Bytes *file, bool deflate, const TaskContext *work, ZipFacts *facts);
// The rest of an archive that begins with its first `written` entries, of whose bytes only the sizes are
// read. Every entry has the same date, so that the same entries give the same archive.
[[nodiscard]] bool zip_write(const ZipEntry *entries, size_t count, size_t written, const TaskContext *work,
                             Bytes *rest);

// An entry as it lies in the archive. The second returns where it ends.
size_t zip_entry_size(const ZipEntry *entry);
uint8_t *zip_put_entry(uint8_t *at, const ZipEntry *entry);
