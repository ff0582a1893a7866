/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The moments at which a JIT gave an address a new name. No record tells of
 * them, and operations on either side of one must not be counted together.
 */
#ifndef __PERF_STROBE_SOURCE_SPE_RENAMINGS_H
#define __PERF_STROBE_SOURCE_SPE_RENAMINGS_H

#include <linux/types.h>

#include "util/hashmap.h"

struct machine;
struct spe_span;

struct spe_renamings {
	struct hashmap maps;	/* from a process id to a private dso of its map */
};

void spe_renamings__init(struct spe_renamings *renamings);
void spe_renamings__exit(struct spe_renamings *renamings);

/* Reads what is new in the JITs' maps, which can grow while a pipe is read. */
int spe_renamings__update(struct spe_renamings *renamings, struct machine *machine);

/* Narrows @span to the time around @time in which the process @pid renamed nothing. */
void spe_renamings__narrow(const struct spe_renamings *renamings, s32 pid, u64 time,
			   struct spe_span *span);

#endif /* __PERF_STROBE_SOURCE_SPE_RENAMINGS_H */
