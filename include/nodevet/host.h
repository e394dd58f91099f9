/* This host's names: as the kernel has it, and up to its first dot. */
#ifndef NODEVET_HOST_H
#define NODEVET_HOST_H

const char *host_full_name(void);
const char *host_short_name(void);

#endif
