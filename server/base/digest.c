#include "base/digest.h"

#include <openssl/evp.h>
#include <stdatomic.h>

typedef struct HashingSink {
    ProtobufCBuffer base;
    EVP_MD_CTX *hash;
    bool ok;
} HashingSink;

static void hash_bytes(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes) {
    HashingSink *sink = (HashingSink *)buffer;
    sink->ok = sink->ok && EVP_DigestUpdate(sink->hash, bytes, size);
}

// Looking it up for each digest takes as long as hashing a short shot.
static const EVP_MD *sha256(void) {
    static EVP_MD *_Atomic kept;
    EVP_MD *known = kept;
    if (known)
        return known;
    EVP_MD *fetched = EVP_MD_fetch(NULL, "SHA256", NULL);
    if (atomic_compare_exchange_strong(&kept, &known, fetched))
        return fetched;
    EVP_MD_free(fetched);
    return known;
}

bool digest_message(const ProtobufCMessage *message, Digest *digest) {
    HashingSink sink = {.base.append = hash_bytes, .hash = EVP_MD_CTX_new()};
    sink.ok = sink.hash && EVP_DigestInit_ex(sink.hash, sha256(), NULL);
    protobuf_c_message_pack_to_buffer(message, &sink.base);
    unsigned char bytes[EVP_MAX_MD_SIZE];
    bool ok = sink.ok && EVP_DigestFinal_ex(sink.hash, bytes, NULL);
    EVP_MD_CTX_free(sink.hash);
    for (int i = 0; ok && i < DIGEST_LENGTH; i++)
        digest->text[i] = "0123456789abcdef"[i % 2 ? bytes[i / 2] & 0xF : bytes[i / 2] >> 4];
    digest->text[DIGEST_LENGTH] = '\0';
    return ok;
}
