/* What every unit test includes: cmocka, and random numbers that are the same in every run. */
#ifndef NODEVET_TESTS_UNIT_H
#define NODEVET_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Defines a test that needs no fixture. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* A number below `bound`, advancing the seed. */
static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
	*seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (*seed >> 24) % bound;
}

#endif
