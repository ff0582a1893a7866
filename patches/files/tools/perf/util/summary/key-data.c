// SPDX-License-Identifier: GPL-2.0
/* The sort keys that are about the data that a sample loaded or stored. */
#include <inttypes.h>
#include <string.h>
#include <linux/string.h>

#include "../dso.h"
#include "../evsel.h"
#include "../machine.h"
#include "../map.h"
#include "../maps.h"
#include "../sample.h"
#include "../symbol.h"
#include "../thread.h"
#include "internal.h"
#include "keys.h"
#include "memory.h"

/**
 * struct datum - what lies at an address. Each part is NULL if it is not known.
 * @region: global, heap, anonymous, stack, file or kernel
 * @mapping: the file's path, or a name in brackets
 * @variable: its symbol
 */
struct datum {
	const char *region;
	const char *mapping;
	const char *variable;
};

static const char *map_name(const struct map *map)
{
	return dso__long_name(map__dso(map));
}

/* @addr may lie past the end of @map: the zeroed variables of a file do. */
static const char *find_variable(struct map *map, u64 addr)
{
	struct symbol *sym = map__find_symbol(map, map__map_ip(map, addr));

	return sym ? sym->name : NULL;
}

/* Memory with no file is known by what lies below it. */
static struct datum find_without_file(struct thread *thread, struct map *map, u64 addr)
{
	struct maps *maps = thread__maps(thread);
	struct map *below = maps__find(maps, map__start(map) - 1);
	struct datum datum = { "anonymous", "[heap/anon]", NULL };

	if (below && memory__is_file(below))
		datum.variable = find_variable(below, addr);

	if (datum.variable)
		datum = (struct datum){ "global", map_name(below), datum.variable };
	else if (memory__is_heap(thread, map))
		datum = (struct datum){ "heap", "[heap]", NULL };
	else if (memory__is_thread_stack(maps, map))
		datum = (struct datum){ "stack", "[stack]", NULL };
	map__put(below);
	return datum;
}

static struct datum find_datum(struct key_input *in)
{
	struct maps *maps = thread__maps(in->al->thread);
	u64 addr = in->place->sample->addr;
	bool kernel = (s64)addr < 0;
	struct datum datum = {};
	struct map *map;

	/* A program's code is first mapped over all its data, so code mappings alone would mislead. */
	if (!addr || (!kernel && !summary__tracks_data(in->place->evsel->evlist)))
		return datum;

	map = maps__find(kernel ? machine__kernel_maps(maps__machine(maps)) : maps, addr);
	if (kernel) {
		datum = (struct datum){ "kernel", DSO__NAME_KALLSYMS, NULL };
		if (map && !map__load(map))
			datum.variable = find_variable(map, addr);
	} else if (!map) {
		return datum;
	} else if (memory__is_file(map)) {
		datum = (struct datum){ "file", map_name(map), find_variable(map, addr) };
		if (datum.variable)
			datum.region = "global";
	} else if (strstarts(map_name(map), "[stack")) {
		datum = (struct datum){ "stack", "[stack]", NULL };
	} else if (memory__is_anonymous(map) || !strcmp(map_name(map), "[heap]")) {
		datum = find_without_file(in->al->thread, map, addr);
	} else {
		datum = (struct datum){ "anonymous", map_name(map), NULL };
	}
	map__put(map);
	return datum;
}

struct cell key__data(struct key_input *in)
{
	struct datum datum = find_datum(in);

	return cell__text(datum.variable ?: datum.mapping);
}

struct cell key__variable(struct key_input *in)
{
	return cell__text(find_datum(in).variable);
}

struct cell key__region(struct key_input *in)
{
	return cell__text(find_datum(in).region);
}

struct cell key__mapping(struct key_input *in)
{
	return cell__text(find_datum(in).mapping);
}

static struct cell aligned_address(struct key_input *in, unsigned int bits)
{
	u64 addr = in->place->sample->addr;

	return addr ? key_input__print(in, "0x%" PRIx64, addr >> bits << bits) : cell__null();
}

struct cell key__page(struct key_input *in)
{
	return aligned_address(in, KEY_PAGE_BITS);
}

struct cell key__cacheline(struct key_input *in)
{
	return aligned_address(in, KEY_LINE_BITS);
}

struct cell key__daddr(struct key_input *in)
{
	return aligned_address(in, 0);
}
