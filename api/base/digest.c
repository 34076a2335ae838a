#include "api/base/digest.h"

#include "renderer/base/vec.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

enum { PIECE = 1 << 20 };

Digest digest_of(const void *data, size_t size) {
    Digest digest;
    SHA256(data, size, digest.bytes);
    return digest;
}

bool digest_as_id(Bytes bytes, const TaskContext *work, Digest *digest) {
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    bool going = hash && EVP_DigestInit(hash, EVP_sha256());
    for (; going && bytes.size; bytes = bytes_from(bytes, PIECE))
        going = !is_cancelled(work) && EVP_DigestUpdate(hash, bytes.data, MIN(bytes.size, PIECE));
    going = going && EVP_DigestFinal_ex(hash, digest->bytes, NULL);
    EVP_MD_CTX_free(hash);
    return going;
}

typedef struct Pieces {
    Bytes whole;
    Digest *digests;
} Pieces;

static void digest_piece(void *context, size_t index, unsigned) {
    const Pieces *pieces = context;
    Span span = chunk_span(index, pieces->whole.size, PIECE);
    pieces->digests[index] = digest_of(pieces->whole.data + span.begin, span.end - span.begin);
}

// The pieces' digests are joined by another hash, or a file that held just those would have the same key.
bool digest_as_key(Bytes bytes, const TaskContext *work, Digest *digest) {
    size_t count = chunk_count(bytes.size, PIECE);
    if (count <= 1) {
        *digest = digest_of(bytes.data, bytes.size);
        return true;
    }
    Pieces pieces = {bytes, ARENA_ARRAY(work->arena, Digest, count)};
    return pieces.digests && parallel_for(work, count, digest_piece, &pieces) &&
           EVP_Digest(pieces.digests, count * sizeof(Digest), digest->bytes, NULL, EVP_sha512_256(), NULL);
}
