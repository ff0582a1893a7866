/* SPDX-License-Identifier: GPL-2.0 */
/* Open a strobed event, read its samples and sum up what they show. */
#ifndef STROBE_CAPTURE_H
#define STROBE_CAPTURE_H

#include <linux/perf_event.h>
#include <linux/perf_strobe.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/types.h>

#define PERIOD		1000000LL
#define MARK		20000LL
#define CLOCK_FLOOR	10000LL
/*
 * Allowance for skid and for the interrupt's own time. An emulator keeps to it
 * only if it counts time in instructions, as QEMU does with -icount.
 */
#define SKID		100000LL
#define MAX_SAMPLES	16384

struct sample {
	pid_t tid;
	__s64 time;
	__s64 period;
	__s64 count;
	bool after_throttle;
};

struct capture {
	int fd;
	int leader;
	struct perf_event_strobe strobe;
	struct perf_event_mmap_page *ring;
	int throttles;
	int nr;
	struct sample samples[MAX_SAMPLES];
};

struct reading {
	__s64 count;
	__s64 enabled;
	__s64 running;
};

struct spread {
	__s64 nr, sum, first, min, max;
};

/**
 * struct legs - one thread's samples, from its first space on
 * @spaces: periods reported for spaces
 * @marks: periods reported for marks
 * @windows: differences of the count over marks
 * @out_of_turn: spaces where a mark was due, or the reverse
 * @false_marks: marks whose window is not the length that they report
 * @drift: the reported periods, less what was counted
 */
struct legs {
	struct spread spaces, marks, windows;
	int out_of_turn;
	int false_marks;
	__s64 drift;
};

struct perf_event_attr sampling_attr(__u32 type, __u64 config);
int open_event(struct perf_event_attr *attr, int cpu, int leader);
int open_counter(__u32 type, __u64 config, int leader, bool disabled);
struct perf_event_strobe plain_strobe(void);
struct reading read_event(int fd);

int pin_to_cpu(int cpu);
void spin(long loops);
void spin_until(int fd, __s64 count);

struct capture *capture_open(struct perf_event_attr *attr, int cpu, int leader);
int capture_strobe(struct capture *cap, struct perf_event_strobe strobe);
void capture_enable(struct capture *cap);
void capture_collect(struct capture *cap);
void capture_run(struct capture *cap, __s64 count);
void capture_close(struct capture *cap);
struct legs capture_legs(const struct capture *cap, pid_t tid);

void spread_add(struct spread *spread, __s64 value);

static inline __s64 mean(struct spread spread)
{
	return spread.nr ? spread.sum / spread.nr : 0;
}

#define EXPECT_NEAR(expected, seen, margin) do {				\
	__s64 middle = (expected), value = (seen), leeway = (margin);		\
										\
	EXPECT_GE(value, middle - leeway);					\
	EXPECT_LE(value, middle + leeway);					\
} while (0)

/* What holds for any thread whose event lost no overflow and was not throttled. */
#define EXPECT_REGULAR(legs_) do {						\
	const struct legs *regular = &(legs_);					\
										\
	EXPECT_GT(regular->marks.nr, 0);					\
	EXPECT_EQ(0, regular->out_of_turn);					\
	EXPECT_EQ(0, regular->false_marks);					\
	EXPECT_NEAR(0, regular->drift, 2 * SKID);				\
} while (0)

#endif /* STROBE_CAPTURE_H */
