/* The dictionary of a fastText file. An entry is a word, a NUL, a 64-bit count and a byte that marks labels. */
#ifndef FV_DICTIONARY_H
#define FV_DICTIONARY_H

#include "common.h"

#define FV_ENTRY_TAIL 10

/* Passes over `entries` entries, and returns their bytes, or SIZE_MAX if the content ends first. Unless `words` is
 * NULL, it gets each word with its NUL. */
size_t fv_read_dictionary(const uint8_t *content, size_t size, size_t entries, uint8_t *words);

#endif
