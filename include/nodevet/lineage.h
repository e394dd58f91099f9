/* Which of some chosen processes each process in the shared scan descends from. */
#ifndef NODEVET_LINEAGE_H
#define NODEVET_LINEAGE_H

#include "nodevet/processes.h"

struct lineage {
	size_t count;                     /* of all processes */
	const struct process **ancestors; /* for each; NULL if no process was chosen */
};

/* Valid until processes_forget(). */
struct lineage lineage_trace(process_test *is_chosen, const void *context);
void lineage_free(struct lineage *lineage);

/* Takes a process from processes_at().  Itself if it is chosen, or the nearest above, or NULL. */
const struct process *lineage_ancestor(const struct lineage *lineage,
				       const struct process *process);

#endif
