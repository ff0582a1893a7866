/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The file /tmp/perf-PID.map, in which a JIT names its code. The recorder keeps
 * a copy in the build-id cache, under an id of that process and that recording.
 */
#ifndef __PERF_STROBE_CAPTURE_BINARY_JIT_MAP_H
#define __PERF_STROBE_CAPTURE_BINARY_JIT_MAP_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

struct binary;
struct build_id;
struct dso;
struct machine;
struct symbol;

#define JIT_MAP_FORMAT		"/tmp/perf-%d.map"
#define JIT_MAP_PATH_SIZE	64

/* A map has only grown if it still has so many of its last bytes in their place. */
#define JIT_MAP_TAIL		256

/**
 * struct jit_map_time - an entry of the file beside a copy, in little-endian
 * @offset: of a line in the copy
 * @time: by the clock of the samples. The map did not yet have that line or those after it.
 */
struct jit_map_time {
	u64	offset;
	u64	time;
};

void jit_map__make_id(pid_t pid, struct build_id *id);

/* As dso__load(). Where entries overlap, the later one holds. */
int jit_map__load(struct dso *dso);

/* Whether the recorder has kept the times of the lines of @dso, which has an id. */
bool jit_map__has_times(struct dso *dso);

/* Whether any address of @dso has had another name than its last. */
bool jit_map__has_former_names(const struct dso *dso);
/* The name that @addr had at @time, if another has replaced it since. Else NULL. */
struct symbol *jit_map__former_name(const struct dso *dso, u64 addr, u64 time);
void jit_map__free_former_names(struct binary *binary);

/* For a report that runs beside the recording: reads what has been added to the loaded maps. */
void jit_map__refresh_all(struct machine *machine);

#endif /* __PERF_STROBE_CAPTURE_BINARY_JIT_MAP_H */
