/* Labels: facts of a node, such as its class or its kernel, by which a scheduler places jobs. */
#ifndef NODEVET_LABEL_H
#define NODEVET_LABEL_H

#include "nodevet/error.h"

struct config;
struct result;

/* The record whose facts are the labels.  It always passes. */
#define PLACEMENT_RECORD "placement"

/* Adds that record if the config chooses any label.  The first records are the config's checks. */
void labels_add_record(struct result *result, const struct config *config);

/* Fails unless a version check with this title can be published. */
int label_validate_title(const char *title, struct error *error);

#endif
