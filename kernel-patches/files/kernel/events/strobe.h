/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_STROBE_H
#define _KERNEL_EVENTS_STROBE_H

#include <linux/hrtimer.h>
#include <linux/perf_event.h>
#include <uapi/linux/perf_strobe.h>

/* Called by the core. */
int perf_strobe_set(struct perf_event *event, struct perf_event_strobe __user *uarg);
int perf_strobe_inherit(struct perf_event *child, struct perf_event *parent);
int perf_strobe_check_period(struct perf_event *event, u64 period);
u64 perf_strobe_clamp_period(struct perf_event *event, u64 period);
void perf_strobe_restart(struct perf_event *event);
void perf_strobe_throttle(struct perf_event *event);
int perf_strobe_overflow(struct perf_event *event, struct perf_sample_data *data);

/* Provided by the core. */
bool perf_event_is_clock(struct perf_event *event);
void perf_event_restart_period(struct perf_event *event, u64 value);
enum hrtimer_restart perf_swevent_hrtimer(struct hrtimer *hrtimer);

#endif /* _KERNEL_EVENTS_STROBE_H */
