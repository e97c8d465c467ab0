/* Floats as text, whatever the locale, and many times faster than printf. */
#ifndef FV_NUMBERS_H
#define FV_NUMBERS_H

#include "common.h"

/* Room for one number and the space before it. */
#define FV_NUMBER_BYTES 24

#define FV_EXACT_POWER 22 /* the last power of ten that a double holds exactly */
static const double FV_POWERS_OF_TEN[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                          1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* Writes finite values, each after a space, and returns the length. With `exact`, they read back unchanged;
 * otherwise they have six decimals, as in the files of the original tools. */
size_t fv_format_floats(const float *values, size_t count, int exact, char *text);

#endif
