#include "text/columns.h"

static int measure(const uint8_t *text, size_t length, uint8_t separator, size_t width, int64_t *sizes) {
    for (size_t column = 0; column < width; column++) sizes[column] = 0;
    for (size_t pos = 0, start = 0, column = 0; pos < length; pos++) {
        const uint8_t byte = text[pos];
        if (byte != separator && byte >= ' ' && byte != '"') continue;
        const int is_last = column == width - 1;
        if (byte != (is_last ? '\n' : separator) || pos == start || text[start] == ' ' || text[pos - 1] == ' ') return 0;
        sizes[column] += (int64_t)(pos + 1 - start);
        start = pos + 1;
        column = is_last ? 0 : column + 1;
    }
    return 1;
}

int fv_split_columns(const uint8_t *text, size_t length, uint8_t separator, size_t width, uint8_t *columns,
                     int64_t *ends) {
    if (!measure(text, length, separator, width, ends)) return 0;
    int64_t start = 0;
    for (size_t column = 0; column < width; column++) {
        const int64_t size = ends[column];
        ends[column] = start;
        start += size;
    }
    for (size_t pos = 0, column = 0; pos < length; pos++) {
        uint8_t *out = columns + ends[column];
        while (text[pos] != separator && text[pos] != '\n') *out++ = text[pos++];
        *out++ = 0;
        ends[column] = out - columns;
        column = text[pos] == '\n' ? 0 : column + 1;
    }
    return 1;
}

/* Whether the field is a whole number of up to 19 digits, spelled as a program would print it. */
static int read_integer(const uint8_t *field, size_t size, uint64_t *value) {
    const size_t first = field[0] == '-';
    if (size == first || size - first > 19 || (field[first] == '0' && size > 1)) return 0;
    uint64_t number = 0;
    for (size_t pos = first; pos < size; pos++) {
        if ((unsigned)field[pos] - '0' >= 10) return 0;
        number = 10 * number + (field[pos] - '0');
    }
    *value = first ? 0 - number : number;
    return number < (uint64_t)1 << 63;
}

int fv_hash_fields(const uint8_t *text, size_t length, uint64_t *hashes, size_t count) {
    size_t found = 0;
    for (size_t start = 0, stop; start < length; start = stop + 1) {
        stop = fv_token_stop(text, start, length, 1);
        const size_t size = stop - start;
        if (found == count || !size || size > FV_MAX_TOKEN_BYTES) return 0;
        if (!read_integer(text + start, size, hashes + found))
            hashes[found] = fv_token_hash(text + start, (uint32_t)size, fv_head_within(text, start, size, length));
        found++;
    }
    return found == count;
}

int fv_parse_integers(const uint8_t *text, size_t length, int64_t *values, size_t count) {
    size_t found = 0;
    for (size_t pos = 0; pos < length; pos++) {
        const size_t start = pos, limit = FV_MIN(start + 18, length);
        int64_t value = 0;
        while (pos < limit && (unsigned)text[pos] - '0' < 10) value = 10 * value + (text[pos++] - '0');
        if (found == count || pos == start || (pos < length && text[pos])) return 0;
        values[found++] = value;
    }
    return found == count;
}
