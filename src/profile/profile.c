#include "profile/profile.h"

static struct context context_of(const struct sort_keys *keys, const struct tracked_sample *sample)
{
	uint64_t set = keys->set;

	return (struct context){
		.command = set & BIT(KEY_COMMAND) ? sample->command : NULL,
		.pid = set & BIT(KEY_TGID) ? sample->raw.pid : 0,
		.tid = set & (BIT(KEY_PID) | BIT(KEY_TID)) ? sample->raw.tid : 0,
		.cpu = set & BIT(KEY_CPU) ? sample->raw.cpu : 0,
		.data = set & (BIT(KEY_DATA_SYMBOL) | BIT(KEY_DATA_IMAGE)) ? sample->data
									   : NO_FRAME,
	};
}

static struct error *add_to_bucket(struct profile *profile, const struct tracked_sample *sample)
{
	const struct profile_options *options = &profile->options;
	struct context context = context_of(&options->keys, sample);
	struct bucket_key key = { .event = sample->event->index, .leaf = sample->leaf };
	size_t depth = MIN(sample->stack.count, options->max_stack ?: SIZE_MAX);
	uint32_t bucket;

	TRY_ALLOC(interner_add(&profile->contexts, &context, sizeof(context), &key.context) &&
		  interner_add(&profile->stacks, sample->stack.items, depth * sizeof(uint32_t),
			       &key.stack) &&
		  interner_add(&profile->buckets, &key, sizeof(key), &bucket) &&
		  vector_extend(&profile->weights, (size_t)bucket + 1));
	weight_add(&profile->weights.items[bucket], (struct weight){ sample->raw.period, 1 });
	if (!(options->keys.set & (BIT(KEY_PID) | BIT(KEY_TID) | BIT(KEY_TGID))))
		return NULL;
	TRY_ALLOC(map_put(&profile->latest_command, sample->raw.tid, (void *)sample->command));
	/* A process whose first thread is never sampled goes by another thread's name. */
	if (!map_get(&profile->latest_command, sample->raw.pid))
		TRY_ALLOC(map_put(&profile->latest_command, sample->raw.pid,
				  (void *)sample->command));
	return NULL;
}

static struct error *add_sample(struct profile *profile, const struct tracked_sample *sample)
{
	struct weight weight = { sample->raw.period, 1 };
	bool allowed;

	TRY_ALLOC(vector_extend(&profile->events, (size_t)sample->event->index + 1));
	struct event_summary *event = &profile->events.items[sample->event->index];

	weight_add(&event->all, weight);
	event->truncated += sample->truncated;
	TRY(filter_allows(profile->options.filter, profile->replay, sample, &allowed));
	if (!allowed)
		return NULL;
	weight_add(&event->shown, weight);
	return add_to_bucket(profile, sample);
}

static struct error *count_unnamed(struct profile *profile)
{
	for (uint32_t bucket = 0; bucket < profile->weights.count; bucket++) {
		const struct bucket_key *key = interner_key(&profile->buckets, bucket);
		struct resolved_frame leaf;

		TRY(symbolizer_resolve(&profile->replay->symbolizer, key->leaf, DETAIL_FUNCTION,
				       &leaf));
		if (resolved_function(&leaf)->is_unnamed)
			profile->events.items[key->event].unnamed +=
				profile->weights.items[bucket].samples;
	}
	return NULL;
}

struct error *profile_init(struct profile *profile, struct replay *replay,
			   const struct profile_options *options)
{
	*profile = (struct profile){ .replay = replay, .options = *options };
	for (;;) {
		const struct tracked_sample *sample;

		TRY(replay_next(replay, &sample));
		if (!sample)
			break;
		TRY(add_sample(profile, sample));
	}
	TRY_ALLOC(vector_extend(&profile->events, replay->recording.events.list.count));
	return count_unnamed(profile);
}

void profile_deinit(struct profile *profile)
{
	interner_deinit(&profile->contexts);
	interner_deinit(&profile->stacks);
	interner_deinit(&profile->buckets);
	vector_deinit(&profile->weights);
	vector_deinit(&profile->events);
	map_deinit(&profile->latest_command);
}

bool profile_is_empty(const struct profile *profile)
{
	return !profile->weights.count;
}
