#include "vector_text/numbers.h"

/* Writes digits / 10^decimals. */
static char *put_decimal(char *text, uint64_t digits, int decimals) {
    int length = 1;
    for (uint64_t rest = digits; rest >= 10; rest /= 10) length++;
    length = FV_MAX(length, decimals + 1) + (decimals > 0);
    char *at = text + length;
    for (int k = 0; k < decimals; k++, digits /= 10) *--at = (char)('0' + digits % 10);
    if (decimals > 0) *--at = '.';
    for (; at > text; digits /= 10) *--at = (char)('0' + digits % 10);
    return text + length;
}

/* Nine significant digits identify any float. */
static char *put_scientific(char *text, float size) {
    int exponent = (int)floor(log10(size));
    text = put_decimal(text, (uint64_t)(size * pow(10, 8 - exponent) + 0.5), 8);
    *text++ = 'e';
    if (exponent < 0) *text++ = '-';
    return put_decimal(text, (uint64_t)abs(exponent), 0);
}

/* Eight digits, the first in the lowest byte. Each step halves the numbers in its lanes, by a division that is
 * exact. */
FV_INLINE uint64_t eight_digits(uint32_t number) {
    const uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    const uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007Fu;
    const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16, tens = (twos * 103 >> 10) & 0x000F000F000F000Fu;
    return (tens | (twos - 10 * tens) << 8) + FV_EACH_BYTE * '0';
}

/* Most numbers lie between 1e-5 and 1. This finds their shortest digits with no branch that is hard to predict. */
FV_INLINE char *put_fraction(char *text, float size) {
    const int zeros = (size < 1e-1) + (size < 1e-2) + (size < 1e-3) + (size < 1e-4);
    uint32_t bits;
    float below;
    memcpy(&bits, &size, sizeof bits);
    bits--;
    memcpy(&below, &bits, sizeof bits);
    const double scale = FV_POWERS_OF_TEN[9 + zeros], scaled = size * scale, reach = (size - below) * scale * 0.499;
    int64_t digits = (int64_t)(scaled + 0.5);
    FV_UNROLL for (int power = 1; power <= 3; power++) {
        const int64_t step = (int64_t)FV_POWERS_OF_TEN[power], rounded = (int64_t)(scaled * (1.0 / step) + 0.5) * step;
        digits += (rounded - digits) & -(int64_t)((fabs((double)rounded - scaled) < reach) & (rounded < 1000000000));
    }
    const uint64_t tail = eight_digits((uint32_t)(digits % 100000000));
    memcpy(text, "0.0000", 6);
    text[2 + zeros] = (char)('0' + digits / 100000000);
    memcpy(text += 3 + zeros, &tail, 8);
    const uint64_t rest = tail ^ FV_EACH_BYTE * '0'; /* the zeros that end a number are its highest bytes */
    return text + (rest != 0) * (8 - FV_LEADING_ZEROS(rest | 1) / 8);
}

FV_INLINE char *put_exact(char *text, float size) {
    if (size > 1e-5f && size < 1) return put_fraction(text, size);
    if (size != 0 && (size < 1e-5f || size >= 1e9f)) return put_scientific(text, size);
    double scale = 10;
    for (int decimals = 1;; decimals++, scale *= 10) {
        int64_t digits = (int64_t)(size * scale + 0.5);
        if (digits >= 100000000 || (float)((double)digits / scale) == size)
            return put_decimal(text, (uint64_t)digits, decimals);
    }
}

static char *put_six_decimals(char *text, float size) {
    /* The product is exact in a double, so this rounds as printf does. */
    return size < 1e12f ? put_decimal(text, (uint64_t)llrint(size * 1e6), 6) : put_scientific(text, size);
}

size_t fv_format_floats(const float *values, size_t count, int exact, char *text) {
    char *at = text;
    for (size_t k = 0; k < count; k++) {
        *at++ = ' ';
        *at = '-';
        at += signbit(values[k]) != 0;
        at = exact ? put_exact(at, fabsf(values[k])) : put_six_decimals(at, fabsf(values[k]));
    }
    return (size_t)(at - text);
}
