/* Holding what a check saw to its options, in the ways that several kinds share. */
#ifndef NODEVET_EXPECT_H
#define NODEVET_EXPECT_H

#include "nodevet/probe.h"

/*
 * Whether the text meets the patterns, as patterns_unmet_by_lines() has it.  If not, says why in
 * `problem`, and the line at fault joins the detail.  NUL bytes in the text become spaces.
 */
bool expect_lines(struct probe *probe, const struct strings *patterns, struct buffer *text,
		  struct error *problem);

/* For `validate`: refuses min_NAME above max_NAME.  Both are sizes, counts or durations. */
int expect_ordered_bounds(const struct option_spec *table, const struct section *options,
			  const char *name, struct error *error);

#endif
