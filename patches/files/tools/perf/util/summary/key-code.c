// SPDX-License-Identifier: GPL-2.0
/* The sort keys that are about a sample's instruction and its callers. */
#include <inttypes.h>
#include <stdlib.h>
#include <linux/perf_event.h>

#include "../adapter/adapter.h"
#include "../callchain.h"
#include "../dso.h"
#include "../evsel.h"
#include "../map.h"
#include "../sample.h"
#include "../srcline.h"
#include "../symbol.h"
#include "../vdso.h"
#include "addr2line.h"
#include "keys.h"

struct cell key__symbol(struct key_input *in)
{
	return cell__text(in->al->sym ? in->al->sym->name : NULL);
}

/* The kernel and the vDSO go by fixed names, not by the file that gave their symbols. */
struct cell key__module(struct key_input *in)
{
	const struct addr_location *al = in->al;
	struct dso *dso = al->map ? map__dso(al->map) : NULL;

	if (al->cpumode == PERF_RECORD_MISC_KERNEL && (!dso || __map__is_kernel(al->map)))
		return cell__text(DSO__NAME_KALLSYMS);
	if (!dso)
		return cell__null();
	return cell__text(dso__is_vdso(dso) ? dso__short_name(dso) : dso__long_name(dso));
}

/* Each lookup asks addr2line, so the module keeps the answers. */
struct cell key__srcline(struct key_input *in)
{
	const struct addr_location *al = in->al;
	struct rb_root_cached *known;
	char *line;

	if (!al->map || !al->sym)
		return cell__null();

	known = dso__srclines(map__dso(al->map));
	line = srcline__tree_find(known, al->addr);
	if (!line) {
		sigset_t signals;

		addr2line__enter(&signals);
		srcline_full_filename = true;
		line = get_srcline(map__dso(al->map), map__rip_2objdump(al->map, al->addr), NULL,
				   /*show_sym=*/false, /*show_addr=*/false, al->addr);
		addr2line__leave(&signals);
		srcline__tree_insert(known, al->addr, line);
	}
	/* Code that the debug data does not cover can come back as ":0". */
	return cell__text(line && line != SRCLINE_UNKNOWN && *line != ':' ? line : NULL);
}

/* As objdump shows it, and so the same in each process. Text, as it can pass 2^53. */
struct cell key__address(struct key_input *in)
{
	const struct addr_location *al = in->al;

	return key_input__print(in, "0x%" PRIx64,
				al->map ? map__rip_2objdump(al->map, al->addr) : al->addr);
}

struct cell key__symoff(struct key_input *in)
{
	const struct addr_location *al = in->al;

	if (!al->sym)
		return cell__null();
	return key_input__print(in, "%s+0x%" PRIx64, al->sym->name, al->addr - al->sym->start);
}

/* The frames of a sample, from its own outwards, or NULL. */
static struct callchain_cursor *frames(struct key_input *in, int most)
{
	struct callchain_cursor *cursor;

	if (!in->place->sample->callchain)
		return NULL;
	/* Only a damaged event has call stacks from the LBR without its entries. */
	if (evsel__has_branch_callstack(in->place->evsel) && !in->place->sample->branch_stack)
		return NULL;

	cursor = get_tls_callchain_cursor();
	in->failed |= !cursor;
	if (!cursor || adapter__resolve_callchain(in->al->thread, cursor, in->place->evsel,
						  in->place->sample, most))
		return NULL;
	callchain_cursor_commit(cursor);
	return cursor;
}

struct cell key__caller(struct key_input *in)
{
	struct callchain_cursor *cursor = frames(in, 2);
	struct callchain_cursor_node *node;

	if (!cursor || cursor->nr < 2)
		return cell__null();

	callchain_cursor_advance(cursor);
	node = callchain_cursor_current(cursor);
	return cell__text(node->ms.sym ? node->ms.sym->name : NULL);
}

/* From the outermost frame to the sample's, joined by ';' as flame graphs take them. */
struct cell key__stack(struct key_input *in)
{
	struct callchain_cursor *cursor = frames(in, PERF_MAX_STACK_DEPTH);
	const char *names[PERF_MAX_STACK_DEPTH];
	struct cell cell = cell__null();
	struct callchain_cursor_node *node;
	int nr = 0;

	while (cursor && nr < PERF_MAX_STACK_DEPTH && (node = callchain_cursor_current(cursor))) {
		names[nr++] = node->ms.sym ? node->ms.sym->name : "UNKNOWN";
		callchain_cursor_advance(cursor);
	}
	while (nr--)
		cell = key_input__print(in, "%s%s", names[nr], nr ? ";" : "");
	return cell;
}
