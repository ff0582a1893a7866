// SPDX-License-Identifier: GPL-2.0
#include "jit-map.h"

#include <elf.h>
#include <endian.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/interval_tree_generic.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "binary.h"
#include "cache.h"
#include "identity.h"
#include "strobe/compat/task-stat.h"
#include "util/dso.h"
#include "util/machine.h"
#include "util/namespaces.h"
#include "util/path.h"
#include "util/symbol.h"
#include "util/time-utils.h"

/* The capture may be read as it is recorded, when the copy of a map lags behind the samples. */
static bool reads_stream;

/* As long as a build id. */
struct jit_map_id {
	u64	process;
	u64	time;
	u32	recorder;
} __packed;

/**
 * struct former_name - a name that later lines have replaced
 * @node: in the interval tree
 * @first: the first address that was used again
 * @last: and the last
 * @subtree_last: for the tree
 * @until: the time at which that happened
 * @line: the offset of the line that did it, which orders those of one time
 * @symbol: the name
 */
struct former_name {
	struct rb_node	node;
	u64		first;
	u64		last;
	u64		subtree_last;
	u64		until;
	off_t		line;
	struct symbol	*symbol;
};

#define FIRST_OF(name)	((name)->first)
#define LAST_OF(name)	((name)->last)

INTERVAL_TREE_DEFINE(struct former_name, node, u64, subtree_last, FIRST_OF, LAST_OF,
		     static __maybe_unused, former_names)

/* Tells the living process @pid from all that had its number, on any machine. Else 0. */
static u64 identify_process(pid_t pid)
{
	struct task_stat stat;
	size_t size;
	char *boot;
	u64 hash;

	if (!task_stat__read(&stat, pid, /*one_thread=*/true) ||
	    filename__read_str("/proc/sys/kernel/random/boot_id", &boot, &size))
		return 0;

	hash = identity__hash(IDENTITY_HASH_START, boot, size);
	hash = identity__hash(hash, &pid, sizeof(pid));
	free(boot);
	return identity__hash(hash, &stat.born, sizeof(stat.born));
}

void jit_map__make_id(pid_t pid, struct build_id *id)
{
	struct jit_map_id parts = { identify_process(pid), rdclock(), getpid() };

	build_id__init(id, (u8 *)&parts, sizeof(parts));
}

static struct symbol *first_ending_after(struct rb_root_cached *symbols, u64 addr)
{
	struct rb_node *node = symbols->rb_root.rb_node;
	struct symbol *first = NULL;

	while (node) {
		struct symbol *symbol = rb_entry(node, struct symbol, rb_node);

		if (symbol->end > addr)
			first = symbol;
		node = symbol->end > addr ? node->rb_left : node->rb_right;
	}
	return first;
}

static void insert(struct rb_root_cached *symbols, u64 start, u64 end, const char *name)
{
	struct symbol *symbol = symbol__new(start, end - start, STB_GLOBAL, STT_FUNC, name);

	if (symbol)
		symbols__insert(symbols, symbol);
}

static void add_former_name(struct binary *binary, struct symbol *symbol, u64 start, u64 end)
{
	struct former_name *name = binary->jit_time ? malloc(sizeof(*name)) : NULL;
	u64 *moment = spe_array__last(&binary->renamed);

	if (!name)
		return;

	if (!moment || *moment < binary->jit_time) {
		moment = spe_array__push(&binary->renamed);
		if (moment)
			*moment = binary->jit_time;
	}

	*name = (struct former_name){
		.first = max(start, symbol->start), .last = min(end, symbol->end) - 1,
		.until = binary->jit_time, .line = binary->jit_read, .symbol = symbol,
	};
	former_names_insert(name, &binary->former_names);
}

bool jit_map__has_former_names(const struct dso *dso)
{
	const struct binary *binary = RC_CHK_ACCESS(dso)->binary;

	return binary && !RB_EMPTY_ROOT(&binary->former_names.rb_root);
}

struct symbol *jit_map__former_name(const struct dso *dso, u64 addr, u64 time)
{
	struct binary *binary = RC_CHK_ACCESS(dso)->binary;
	struct former_name *name, *next_to_go = NULL;

	if (!binary || !time)
		return NULL;

	for (name = former_names_iter_first(&binary->former_names, addr, addr); name;
	     name = former_names_iter_next(name, addr, addr)) {
		if (name->until > time && (!next_to_go || name->line < next_to_go->line))
			next_to_go = name;
	}
	return next_to_go ? next_to_go->symbol : NULL;
}

void jit_map__free_former_names(struct binary *binary)
{
	struct former_name *name, *next;

	rbtree_postorder_for_each_entry_safe(name, next, &binary->former_names.rb_root, node)
		free(name);
	binary->former_names = RB_ROOT_CACHED;
	free(binary->renamed.at);
	binary->renamed = (typeof(binary->renamed)){};
}

/* Older names keep the addresses that the new one leaves. */
static void add_name(struct dso *dso, struct binary *binary, u64 start, u64 end, const char *name)
{
	struct rb_root_cached *symbols = dso__symbols(dso);
	struct symbol *old;

	while ((old = first_ending_after(symbols, start)) && old->start < end) {
		binary__replace_symbol(dso, old);
		add_former_name(binary, old, start, end);
		if (old->start < start)
			insert(symbols, old->start, start, old->name);
		if (old->end > end)
			insert(symbols, end, old->end, old->name);
	}
	insert(symbols, start, end, name);
}

bool jit_map__has_times(struct dso *dso)
{
	char path[PATH_MAX];

	cache__path(dso__bid(dso), CACHE_JIT_TIMES, path);
	return is_regular_file(path);
}

/* Only a copy has times. */
static FILE *open_times(struct dso *dso, const struct binary *binary)
{
	char path[PATH_MAX];
	FILE *times;

	cache__path(dso__bid(dso), CACHE_PROGRAM, path);
	if (strcmp(path, binary->jit_path))
		return NULL;

	cache__path(dso__bid(dso), CACHE_JIT_TIMES, path);
	times = is_regular_file(path) ? fopen(path, "re") : NULL;
	if (times)
		fseeko(times, binary->jit_times_read, SEEK_SET);
	return times;
}

/* Sets the time of the line that is read next. Returns the offset from which another holds. */
static u64 read_times(FILE *times, struct binary *binary)
{
	struct jit_map_time entry;

	while (times && fread(&entry, sizeof(entry), 1, times)) {
		if (le64toh(entry.offset) > (u64)binary->jit_read) {
			fseeko(times, binary->jit_times_read, SEEK_SET);
			return le64toh(entry.offset);
		}
		binary->jit_time = le64toh(entry.time);
		binary->jit_times_read += sizeof(entry);
	}
	return UINT64_MAX;
}

static void read_names(struct dso *dso, struct binary *binary)
{
	FILE *file = is_regular_file(binary->jit_path) ? fopen(binary->jit_path, "re") : NULL;
	char *line = NULL;
	size_t room = 0;
	u64 next_time = 0;
	ssize_t length;
	FILE *times;

	if (!file)
		return;

	times = open_times(dso, binary);
	fseeko(file, binary->jit_read, SEEK_SET);
	while ((length = getline(&line, &room, file)) > 0) {
		char *name;
		u64 start = strtoull(line, &name, 16);
		u64 end = start + strtoull(name, &name, 16);

		if ((u64)binary->jit_read >= next_time)
			next_time = read_times(times, binary);

		/* A line that is still being written is read again. */
		if (line[length - 1] == '\n')
			binary->jit_read += length;

		name[strcspn(name, "\r\n")] = '\0';
		if (end > start && name[0] == ' ' && name[1])
			add_name(dso, binary, start, end, name + 1);
	}
	dso__reset_find_symbol_cache(dso);
	free(line);
	fclose(file);
	if (times)
		fclose(times);
}

static void find_original(struct dso *dso, char path[PATH_MAX])
{
	struct nsinfo *process = dso__nsinfo(dso);

	if (process && nsinfo__need_setns(process)) {
		scnprintf(path, PATH_MAX, "/proc/%d/root" JIT_MAP_FORMAT, nsinfo__pid(process),
			  nsinfo__nstgid(process));
		if (is_regular_file(path))
			return;
	}

	if (process)
		scnprintf(path, PATH_MAX, JIT_MAP_FORMAT, nsinfo__tgid(process));
	else
		scnprintf(path, PATH_MAX, "%s", dso__long_name(dso));
}

static bool is_running(struct dso *dso)
{
	struct jit_map_id id;

	memcpy(&id, dso__bid(dso)->data, sizeof(id));
	return id.process && dso__nsinfo(dso) &&
	       id.process == identify_process(nsinfo__tgid(dso__nsinfo(dso)));
}

/* Java writes its whole map when it is asked to, which may be after the recording. */
static bool was_rewritten(const char *original, const char *copy)
{
	int original_fd = open(original, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	int copy_fd = open(copy, O_RDONLY | O_CLOEXEC);
	off_t tail = max_t(off_t, lseek(copy_fd, 0, SEEK_END) - JIT_MAP_TAIL, 0);
	char then[JIT_MAP_TAIL], now[JIT_MAP_TAIL];
	ssize_t size = pread(copy_fd, then, sizeof(then), tail);
	bool rewritten = original_fd >= 0 && size > 0 &&
			 (pread(original_fd, now, size, tail) != size || memcmp(then, now, size));

	close(original_fd);
	close(copy_fd);
	return rewritten;
}

static char *find_map(struct dso *dso)
{
	char original[PATH_MAX], copy[PATH_MAX];

	find_original(dso, original);
	if (!dso__has_build_id(dso))
		return strdup(original);

	cache__path(dso__bid(dso), CACHE_PROGRAM, copy);
	if (access(copy, R_OK))
		return strdup(original);
	if (is_running(dso) && (reads_stream ? is_regular_file(original) : was_rewritten(original, copy)))
		return strdup(original);
	return strdup(copy);
}

int jit_map__load(struct dso *dso)
{
	struct binary *binary;

	mutex_lock(dso__lock(dso));
	binary = binary__of(dso);
	if (binary && !binary->jit_path)
		binary->jit_path = find_map(dso);
	if (binary && binary->jit_path)
		read_names(dso, binary);

	dso__set_symtab_type(dso, dso__has_symbols(dso) ? DSO_BINARY_TYPE__JAVA_JIT :
							  DSO_BINARY_TYPE__NOT_FOUND);
	dso__set_loaded(dso);
	mutex_unlock(dso__lock(dso));
	return dso__has_symbols(dso) ? 1 : -1;
}

static int refresh(struct dso *dso, struct machine *machine __maybe_unused, void *data __maybe_unused)
{
	struct binary *binary = RC_CHK_ACCESS(dso)->binary;

	if (!binary || !binary->jit_path)
		return 0;

	/* By now there may be a copy, or only that. */
	if (!binary->jit_read || !is_regular_file(binary->jit_path)) {
		free(binary->jit_path);
		binary->jit_path = NULL;
	}
	jit_map__load(dso);
	return 0;
}

void jit_map__refresh_all(struct machine *machine)
{
	reads_stream = true;
	machine__for_each_dso(machine, refresh, NULL);
}
