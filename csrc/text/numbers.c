#include "text/numbers.h"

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

static char *put_exact(char *text, float size) {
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
