#include "vector_text/rows.h"

#include "vector_text/numbers.h"

FV_INLINE int is_blank(uint8_t byte) { return byte == ' ' || byte == '\t'; }
FV_INLINE int is_digit(uint8_t byte) { return (unsigned)(byte - '0') < 10; }

/* Appends digits to a number, which wraps round if there are too many. */
FV_INLINE const uint8_t *read_digits(const uint8_t *at, uint64_t *number) {
    for (; is_digit(*at); at++) *number = *number * 10 + (uint64_t)(*at - '0');
    return at;
}

/* The same, with the first eight bytes at once, since a loop mispredicts the end of every number. */
FV_INLINE const uint8_t *read_decimals(const uint8_t *at, const uint8_t *end, uint64_t *number) {
    if (end - at < 8) return read_digits(at, number);
    uint64_t digits;
    memcpy(&digits, at, 8);
    digits ^= FV_EACH_BYTE * '0';
    const uint64_t others = ((digits + FV_EACH_BYTE * (0x80 - 10)) | digits) & FV_EACH_BYTE * 0x80;
    const int count = others ? FV_TRAILING_ZEROS(others) / 8 : 8;
    if (!count) return at;
    digits <<= 64 - 8 * count;
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FFu;
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFFu;
    *number = *number * (uint64_t)(int64_t)FV_POWERS_OF_TEN[count] + (uint32_t)(digits * 10000 + (digits >> 32));
    return read_digits(at + count, number);
}

/* Up to 15 digits, this rounds as strtod does. With more, the double may be a step off, which a float hardly shows. */
FV_INLINE const uint8_t *read_number(const uint8_t *at, const uint8_t *end, float *value) {
    const int negative = *at == '-';
    const uint8_t *first = at += negative;
    uint64_t digits = 0, exponent = 0;
    ptrdiff_t length = (at = read_digits(at, &digits)) - first, power = 0;
    if (*at == '.') {
        const uint8_t *point = ++at;
        length -= power = point - (at = read_decimals(at, end, &digits));
    }
    if (length == 0) return NULL;
    for (; length > 19; first++) { /* only leading zeros can have kept it from wrapping */
        if (*first != '0' && *first != '.') return NULL;
        length -= *first == '0';
    }
    if ((*at | 0x20) == 'e') {
        const int down = at[1] == '-';
        first = at + 1 + (down || at[1] == '+');
        if ((at = read_digits(first, &exponent)) == first || at - first > 3) return NULL;
        power += down ? -(ptrdiff_t)exponent : (ptrdiff_t)exponent;
    }
    if (power > 18 || power < -2 * FV_EXACT_POWER) return NULL;
    double size = (double)digits;
    if (power < -FV_EXACT_POWER) size /= FV_POWERS_OF_TEN[FV_EXACT_POWER], power += FV_EXACT_POWER;
    size = power <= 0 ? size / FV_POWERS_OF_TEN[-power] : size * FV_POWERS_OF_TEN[power];
    *value = (float)size * (float)(1 - 2 * negative);
    return at;
}

/* Returns the start of the next line, or NULL. */
FV_INLINE const uint8_t *read_line_numbers(const uint8_t *at, const uint8_t *end, float *numbers, size_t dim) {
    for (size_t d = 0; d < dim; d++) {
        if (!is_blank(*at)) return NULL;
        do at++;
        while (is_blank(*at));
        if (!(at = read_number(at, end, numbers + d))) return NULL;
    }
    while (is_blank(*at)) at++;
    at += *at == '\r';
    return *at == '\n' ? at + 1 : NULL;
}

void fv_read_text_rows(fv_row_reader *reader, const uint8_t *text, size_t length, size_t dim, size_t most) {
    for (; reader->at < length && reader->rows < most; reader->lines++) {
        const uint8_t *key = text + reader->at, *stop = key, *next;
        while (!is_blank(*stop) && *stop != '\n') stop++;
        if (*stop == '\n' && stop - key == (*key == '\r')) {
            next = stop + 1;
        } else {
            next = read_line_numbers(stop, text + length, reader->numbers + reader->rows * dim, dim);
            if (!next || stop == key) return;
            reader->keys[2 * reader->rows] = reader->at;
            reader->keys[2 * reader->rows++ + 1] = (size_t)(stop - text);
        }
        reader->at = (size_t)(next - text);
    }
}

void fv_read_binary_rows(fv_row_reader *reader, const uint8_t *bytes, size_t length, size_t dim, size_t most) {
    while (reader->rows < most) {
        size_t key = reader->at;
        while (key < length && bytes[key] == '\n') key++;
        const uint8_t *space = memchr(bytes + key, ' ', length - key);
        if (!space || (size_t)(bytes + length - space - 1) < dim * sizeof(float)) return;
        memcpy(reader->numbers + reader->rows * dim, space + 1, dim * sizeof(float));
        reader->keys[2 * reader->rows] = key;
        reader->keys[2 * reader->rows++ + 1] = (size_t)(space - bytes);
        reader->at = (size_t)(space + 1 - bytes) + dim * sizeof(float);
    }
}
