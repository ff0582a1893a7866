/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One thread's counts of operations, by all that can tell their rows apart.
 *
 * Most operations hit the first level of cache, and only add 1 to a count. That
 * touches one cache line of a hash table, which holds a tag of the key in place
 * of the key. The few that missed are also listed one by one, with their latency.
 *
 * Keys with equal tags count as one. Tags have 63 bits, so the chance of such a
 * pair is 1 in 18 million even among a million keys.
 */
#ifndef __PERF_STROBE_SOURCE_SPE_TALLY_H
#define __PERF_STROBE_SOURCE_SPE_TALLY_H

#include <stdbool.h>
#include <linux/hash.h>

#include "strobe/compat/array.h"
#include "cursor.h"

/**
 * struct spe_key - what, beside their instruction, makes operations resolve alike
 * @named: a moment at which JIT code had its names, or 0 for the last ones
 * @data: the bits of the data's address that rows differ by
 * @state: of the machine: see history.h
 * @tid: the thread, SPE_NO_TID or SPE_LATE_TID
 * @interval: SUMMARY_NO_INTERVAL unless rows differ by it
 * @cpu: -1 unless rows differ by CPU
 * @pmu: index of the PMU, which gives the period
 * @served: an enum miss_served; SERVED_UNKNOWN unless rows differ by it
 */
struct spe_key {
	u64 named;
	u64 data;
	u32 state;
	s32 tid;
	u32 interval;
	s16 cpu;
	u8 pmu;
	u8 served;
};

/* For a record that came when the machine had left its state. */
#define SPE_LATE_TID	(-2)

/* Spreads each bit over all others. No two values give the same result. */
static inline u64 spe_key__mix(u64 value)
{
	value *= GOLDEN_RATIO_64;
	value = (value ^ value >> 32) * GOLDEN_RATIO_64;
	return value ^ value >> 32;
}

/* Its hash, which many operations in a row have in common. */
static inline u64 spe_key__seed(const struct spe_key *key)
{
	u64 task = (u64)key->state << 32 | (u32)key->tid;
	u64 rest = (u64)key->interval << 32 | (u32)(u16)key->cpu << 16 | key->pmu << 8 | key->served;
	u64 seed = spe_key__mix(spe_key__mix(key->named) ^ task);

	return spe_key__mix(spe_key__mix(seed ^ rest) ^ key->data);
}

/* Never 0. */
static inline u64 spe_key__tag(u64 seed, u64 pc)
{
	return spe_key__mix(seed ^ pc) | 1;
}

/**
 * struct spe_target - a key, and later what it has resolved to
 * @pc: its instruction, until it is resolved
 * @row: after that, its row; NULL if a filter leaves it out
 * @scope: until then, the index of the rest of the key in the tally's scopes
 * @instruction: after that, its number: see instructions.h
 * @gap: the enum health_gap_cause that its operations count for, or HEALTH_NR_GAPS
 * @pmu: as in the key
 * @resolved: whether it is
 */
struct spe_target {
	union {
		u64 pc;
		struct miss_sums *row;
	};
	union {
		u32 scope;
		u32 instruction;
	};
	u8 gap;
	u8 pmu;
	bool resolved;
};

/**
 * struct spe_count - operations of one key that are not in their row yet
 * @key: index in the targets
 * @ops: for each enum miss_access
 */
struct spe_count {
	u32 key;
	u16 ops[MISS_NR_ACCESSES];
};

#define SPE_BUCKET_SLOTS	4

/* One cache line. Its slots fill from the first, and a key that finds none tries the next bucket. */
struct spe_bucket {
	u64 tags[SPE_BUCKET_SLOTS];
	struct spe_count counts[SPE_BUCKET_SLOTS];
};

/**
 * struct spe_miss - an operation that has any of SPE_MISS_TRAITS, or that made its count wrap
 * @key: index in the targets
 * @cycles: from its issue to its completion
 * @traits: a bit for each enum spe_trait
 * @wrapped: it stands for SPE_COUNT_WRAP operations that its count no longer has
 */
struct spe_miss {
	u32 key;
	u16 cycles;
	u8 traits;
	bool wrapped;
};

#define SPE_COUNT_WRAP	(UINT16_MAX + 1)

/**
 * struct spe_hit - an operation on its way into a tally
 * @scope: its key
 * @pc: its instruction
 * @tag: of both
 * @cycles: from its issue to its completion
 * @traits: a bit for each enum spe_trait
 */
struct spe_hit {
	struct spe_key scope;
	u64 pc;
	u64 tag;
	u16 cycles;
	u8 traits;
};

struct spe_hits {
	struct spe_hit at[SPE_BATCH];
	size_t nr;
};

/**
 * struct spe_tally - starts zeroed
 * @buckets: the hash table
 * @bits: log2 of their number
 * @nr_keys: in the table, and in @targets
 * @max_keys: that both have room for
 * @targets: one for each key, in the order in which they came
 * @scopes: of the keys. Those that came in a row with the same one share it.
 * @misses: those that are not in their row yet
 * @hits: one list waits for its buckets to reach the cache, while the other is filled
 * @filling: index of the latter
 */
struct spe_tally {
	struct spe_bucket *buckets;
	unsigned int bits;
	size_t nr_keys;
	size_t max_keys;
	struct spe_target *targets;
	DECLARE_SPE_ARRAY(struct spe_key, scopes);
	DECLARE_SPE_ARRAY(struct spe_miss, misses);
	struct spe_hits hits[2];
	unsigned int filling;
};

void spe_tally__exit(struct spe_tally *tally);

/* Room for SPE_BATCH hits. spe_tally__add() takes the first @nr of them. */
static inline struct spe_hit *spe_tally__next_hits(struct spe_tally *tally)
{
	return tally->hits[tally->filling].at;
}

int spe_tally__add(struct spe_tally *tally, size_t nr);

/* Counts the hits that are still on their way. Needed before the counts are read. */
static inline int spe_tally__flush(struct spe_tally *tally)
{
	return tally->hits[!tally->filling].nr ? spe_tally__add(tally, 0) : 0;
}

static inline size_t spe_tally__nr_buckets(const struct spe_tally *tally)
{
	return tally->buckets ? 1UL << tally->bits : 0;
}

/* Forgets the keys that are resolved. Their counts and misses must have been moved. */
int spe_tally__drop_resolved(struct spe_tally *tally);

#endif /* __PERF_STROBE_SOURCE_SPE_TALLY_H */
