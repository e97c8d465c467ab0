/* Floats as text, whatever the locale, and many times faster than printf. */
#ifndef FV_NUMBERS_H
#define FV_NUMBERS_H

#include "common.h"

/* Room for one number and the space before it. */
#define FV_NUMBER_BYTES 24

/* Writes finite values, each after a space, and returns the length. With `exact`, they read back unchanged;
 * otherwise they have six decimals, as in the files of the original tools. */
size_t fv_format_floats(const float *values, size_t count, int exact, char *text);

#endif
