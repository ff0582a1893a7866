/* SPDX-License-Identifier: GPL-2.0 */
/* Loads the symbols of the build that was recorded, and of no other. */
#ifndef __PERF_STROBE_CAPTURE_BINARY_BINARY_H
#define __PERF_STROBE_CAPTURE_BINARY_BINARY_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/rbtree.h>
#include <linux/types.h>

#include "strobe/compat/array.h"
#include "util/build-id.h"

struct dso;
struct map;
struct segment;
struct symbol;

/**
 * struct binary - what is known of a module beside its struct dso, which owns this
 * @segments: those that are loaded, by address
 * @nr_segments: how many
 * @is_program: the file is never unmapped
 * @named: binary__name() has been called
 * @name: what it made, unless that is the path
 * @code_sought: binary__code_path() has been called
 * @code_path: what it found
 * @jit_path: the map of a JIT that the symbols come from
 * @jit_read: how much of it has been read
 * @jit_time: the time from which the lines at @jit_read hold
 * @jit_times_read: how much of the file of those times has been read
 * @former_names: what the addresses were called before they were used again
 * @renamed: the times at which that happened, in order
 * @replaced: symbols that no longer hold. Rows may still point to them.
 */
struct binary {
	struct segment		*segments;
	size_t			nr_segments;
	bool			is_program;
	bool			named;
	char			*name;
	bool			code_sought;
	char			*code_path;
	char			*jit_path;
	off_t			jit_read;
	u64			jit_time;
	off_t			jit_times_read;
	struct rb_root_cached	former_names;
	DECLARE_SPE_ARRAY(u64,	renamed);
	struct rb_root_cached	replaced;
};

/* Made on first use. NULL without memory. */
struct binary *binary__of(struct dso *dso);
void binary__delete(struct binary *binary);

/* Gives @dso its id. What was loaded under another is forgotten. */
void binary__set_id(struct dso *dso, struct build_id *id);

/* Takes @symbol out of use, without freeing it. */
void binary__replace_symbol(struct dso *dso, struct symbol *symbol);

/* In place of dso__load(), with the same result. */
int binary__load(struct dso *dso, struct map *map);

/* The module of a loaded @dso in reports. A second build at one path gets the start of its id. */
const char *binary__name(struct dso *dso);

/* The id by which reports tell builds apart, or "". */
void binary__print_id(struct dso *dso, char text[SBUILD_ID_SIZE]);

/* Why addresses in @dso have no name, and what to do: the end of a sentence about it. */
const char *binary__why_unnamed(struct dso *dso);

#endif /* __PERF_STROBE_CAPTURE_BINARY_BINARY_H */
