#include "subwords/dictionary.h"

size_t fv_read_dictionary(const uint8_t *content, size_t size, size_t entries, uint8_t *words) {
    size_t at = 0;
    for (size_t entry = 0; entry < entries; entry++) {
        const uint8_t *end = at < size ? memchr(content + at, 0, size - at) : NULL;
        if (!end || (size_t)(content + size - end) < FV_ENTRY_TAIL) return SIZE_MAX;
        const size_t length = (size_t)(end - content) - at;
        if (words) words = (uint8_t *)memcpy(words, content + at, length + 1) + length + 1;
        at += length + FV_ENTRY_TAIL;
    }
    return at;
}
