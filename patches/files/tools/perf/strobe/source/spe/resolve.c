// SPDX-License-Identifier: GPL-2.0
/* Resolves the keys of the tallies, each in its own state of the machine, and fills the rows. */
#include <errno.h>
#include <linux/kernel.h>
#include <linux/log2.h>

#include "strobe/aggregate/summary.h"
#include "internal.h"

/* Resolved keys are kept, as most come again, until a tally has this many of them. */
#define MAX_RESOLVED_KEYS	(224 << 10)

/* So many keys are not worth dropping. */
#define SPARE_KEYS		(16 << 10)

#define PREFETCH_AHEAD		16
#define RECENT_BITS		8

/* Within a state, keys are grouped by the low bits of the line of code that they lie in. */
#define CODE_LINE_BITS		6
#define KEYS_PER_GROUP		4

/* Few functions cross a boundary of so many bits. */
#define CODE_REGION_BITS	14

/* Which key of which worker. */
struct key_ref {
	u32 key;
	u32 worker;
};

/* The groups of a state's keys: the first of them, and their number less 1. */
struct state_groups {
	u32 first;
	u32 mask;
};

/**
 * struct key_order - a counting sort of the keys that are not resolved yet
 * @first: the state that the machine is in
 * @last: the last state whose keys are wanted
 * @states: for each from @first to @last
 * @places: for each group, where in @refs its next key goes
 * @refs: the result
 * @nr: how many
 */
struct key_order {
	u32 first;
	u32 last;
	struct state_groups *states;
	u32 *places;
	struct key_ref *refs;
	size_t nr;
};

enum sort_pass { COUNT_STATES, COUNT_GROUPS, PLACE_KEYS };

/* @target holds for the keys with @scope and an instruction from @start up to @end. */
struct recent_key {
	struct spe_key scope;
	u64 start;
	u64 end;
	struct spe_target target;
};

static void pass_over_keys(const struct spe *spe, struct key_order *order, enum sort_pass pass)
{
	for (unsigned int i = 0; i < spe->nr_workers; i++) {
		const struct spe_tally *tally = &spe->workers[i].tally;

		for (size_t j = 0; j < tally->nr_keys; j++) {
			const struct spe_target *key = &tally->targets[j];
			struct state_groups *state;
			u32 group;

			if (key->resolved || tally->scopes.at[key->scope].state > order->last)
				continue;

			state = &order->states[max(tally->scopes.at[key->scope].state, order->first) - order->first];
			group = state->first + (key->pc >> CODE_LINE_BITS & state->mask);
			if (pass == COUNT_STATES)
				state->mask++;
			else if (pass == COUNT_GROUPS)
				order->places[group + 1]++;
			else
				order->refs[order->places[group]++] = (struct key_ref){ j, i };
		}
	}
}

/* Orders the keys by state. Within one, those of neighbouring code come together. */
static int sort_keys(const struct spe *spe, struct key_order *order)
{
	size_t nr_states = (size_t)(order->last - order->first) + 1, nr_groups = 0;

	order->states = calloc(nr_states, sizeof(*order->states));
	if (!order->states)
		return -ENOMEM;

	pass_over_keys(spe, order, COUNT_STATES);
	for (size_t i = 0; i < nr_states; i++) {
		u32 keys = order->states[i].mask, groups = roundup_pow_of_two(keys / KEYS_PER_GROUP + 1);

		order->states[i] = (struct state_groups){ nr_groups, groups - 1 };
		nr_groups += keys ? groups : 0;
		order->nr += keys;
	}
	if (!order->nr)
		return 0;

	order->places = calloc(nr_groups + 1, sizeof(*order->places));
	order->refs = calloc(order->nr, sizeof(*order->refs));
	if (!order->places || !order->refs)
		return -ENOMEM;

	pass_over_keys(spe, order, COUNT_GROUPS);
	for (size_t i = 0; i < nr_groups; i++)
		order->places[i + 1] += order->places[i];
	pass_over_keys(spe, order, PLACE_KEYS);
	return 0;
}

static bool recent_key__holds(const struct recent_key *recent, const struct spe_key *scope, u64 pc)
{
	return pc >= recent->start && pc < recent->end && !memcmp(scope, &recent->scope, sizeof(*scope));
}

/* Keys that several workers met, and those of one function, mostly take one look at the machine. */
static int resolve_key(struct spe *spe, const struct spe_key *scope, struct recent_key *recents,
		       struct spe_target *target)
{
	u64 code = target->pc >> (spe->splits_functions ? 0 : CODE_REGION_BITS);
	u64 rest = (u32)scope->tid + scope->data + scope->interval + scope->cpu + scope->served +
		   scope->named;
	struct recent_key *recent = &recents[hash_64(code + rest * GOLDEN_RATIO_32, RECENT_BITS)];
	u64 pc = target->pc;
	int err;

	if (!recent_key__holds(recent, scope, pc)) {
		err = spe_history__play(&spe->history, scope->state);
		if (err)
			return err;

		err = spe__find_target(spe, scope, pc, /*pid=*/-1,
				       summary__time_in(spe->summary, scope->interval), /*rough=*/true,
				       &recent->target, &recent->end);
		if (err)
			return err;
		recent->scope = *scope;
		recent->start = pc;
	}
	*target = recent->target;
	if (target->instruction)
		target->instruction += (pc - recent->start) / SPE_INSTRUCTION_SIZE;
	return 0;
}

/* Plays the history up to the state @last, and resolves each key on the way. */
static int resolve_up_to(struct spe *spe, u32 last)
{
	struct recent_key recents[1 << RECENT_BITS] = {};
	struct key_order order = { .first = spe->history.state, .last = last };
	int err = sort_keys(spe, &order);

	for (size_t i = 0; i < order.nr && !err; i++) {
		const struct key_ref *ref = &order.refs[i];
		const struct key_ref *ahead = &order.refs[min(i + PREFETCH_AHEAD, order.nr - 1)];
		struct spe_tally *tally = &spe->workers[ref->worker].tally;
		struct spe_target *target = &tally->targets[ref->key];

		__builtin_prefetch(&spe->workers[ahead->worker].tally.targets[ahead->key]);
		err = resolve_key(spe, &tally->scopes.at[target->scope], recents, target);
	}
	free(order.states);
	free(order.places);
	free(order.refs);
	if (err)
		return err;
	return spe_history__play(&spe->history, last);
}

static int move_misses(struct spe *spe, struct spe_tally *tally)
{
	struct spe_miss *misses = tally->misses.at;
	size_t nr = tally->misses.nr;

	tally->misses.nr = 0;
	for (size_t i = 0; i < nr; i++) {
		const struct spe_target *target = &tally->targets[misses[i].key];
		bool store = misses[i].traits & BIT(SPE_STORE);
		int err;

		if (i + 2 * PREFETCH_AHEAD < nr) {
			__builtin_prefetch(&tally->targets[misses[i + 2 * PREFETCH_AHEAD].key]);
			miss_sums__prefetch(tally->targets[misses[i + PREFETCH_AHEAD].key].row);
		}
		if (!target->resolved) {
			misses[tally->misses.nr++] = misses[i];
			continue;
		}

		if (misses[i].wrapped)
			spe__add_ops(spe, target, !store * SPE_COUNT_WRAP, store * SPE_COUNT_WRAP);
		err = spe__add_miss(spe, target, misses[i].traits, misses[i].cycles);
		if (err)
			return err;
	}
	return 0;
}

static void move_counts(struct spe *spe, struct spe_tally *tally)
{
	size_t nr = spe_tally__nr_buckets(tally);

	for (size_t i = 0; i < nr; i++) {
		const struct spe_bucket *ahead = &tally->buckets[min(i + PREFETCH_AHEAD, nr - 1)];

		for (int slot = 0; slot < SPE_BUCKET_SLOTS; slot++)
			__builtin_prefetch(&tally->targets[ahead->counts[slot].key]);

		for (int slot = 0; slot < SPE_BUCKET_SLOTS && tally->buckets[i].tags[slot]; slot++) {
			struct spe_count *count = &tally->buckets[i].counts[slot];
			const struct spe_target *target = &tally->targets[count->key];

			if (target->resolved) {
				spe__add_ops(spe, target, count->ops[MISS_LOADS], count->ops[MISS_STORES]);
				memset(count->ops, 0, sizeof(count->ops));
			}
		}
	}
}

/* Leaves in the tallies only the keys that are not resolved. The others' counts have been moved. */
static int drop_resolved_keys(struct spe *spe)
{
	for (unsigned int i = 0; i < spe->nr_workers; i++) {
		int err = spe_tally__drop_resolved(&spe->workers[i].tally);

		if (err)
			return err;
		spe_worker__set_limits(&spe->workers[i]);
	}
	summary__put_all(spe->summary);
	return 0;
}

int spe__resolve_tallies(struct spe *spe, u64 time, bool all)
{
	int err = resolve_up_to(spe, spe_history__state_before(&spe->history, time));
	bool too_many = false;

	if (err)
		return err;

	for (unsigned int i = 0; i < spe->nr_workers; i++) {
		err = move_misses(spe, &spe->workers[i].tally);
		if (err)
			return err;

		too_many |= spe_worker__set_limits(&spe->workers[i]) > MAX_RESOLVED_KEYS;
	}
	for (unsigned int i = 0; i < spe->nr_workers && (all || too_many); i++)
		move_counts(spe, &spe->workers[i].tally);
	return too_many ? drop_resolved_keys(spe) : 0;
}

int spe__drop_idle_keys(struct spe *spe)
{
	size_t keys = 0;

	for (unsigned int i = 0; i < spe->nr_workers; i++)
		keys = max(keys, spe->workers[i].tally.nr_keys);

	spe->usual_keys = spe->usual_keys ?: keys;
	if (keys <= 2 * spe->usual_keys + SPARE_KEYS)
		return 0;

	spe->usual_keys = 0;
	return drop_resolved_keys(spe);
}
