/* Writes the timeline in the Chrome trace format. */
#include "profile/json.h"
#include "support.h"

static json_t *create_event(const struct track *track, const char *phase, json_t *name)
{
    return json_pack("{ss so sI sI}", "ph", phase, "name", name, "pid", (json_int_t)track->process,
                     "tid", (json_int_t)track->number + 1);
}

static void write_name_event(const struct track *track, const char *kind, const char *name,
                             FILE *stream)
{
    json_t *event = create_event(track, "M", encode_string(kind));
    set_member(event, "args", json_pack("{so}", "name", encode_string(name)));
    fputs(",\n", stream);
    write_value(event, JSON_COMPACT, "", stream);
}

/* Returns a new reference to the name of a row's events. `names` caches it by row and activity. */
static json_t *get_event_name(json_t *names, const struct row *row, bool waiting)
{
    char key[32];
    snprintf(key, sizeof key, "%p %d", (const void *)row, waiting);
    if (!json_object_get(names, key)) {
        char *location = describe_location(row);
        char *name = format_string("%s%s %s", waiting ? "wait: " : "",
                                   get_construct_name(row->construct), location);
        set_member(names, key, encode_string(name));
        free(name);
        free(location);
    }
    return json_incref(json_object_get(names, key));
}

static void write_track(const struct profile *profile, const struct track *track, json_t *names,
                        FILE *stream)
{
    char *thread_name = format_string("thread %lu", (unsigned long)track->number);
    write_name_event(track, "thread_name", thread_name, stream);
    free(thread_name);
    char *process_name = track->rank == NO_RANK
                             ? copy_string(track->program)
                             : format_string("%s rank %ld", track->program, (long)track->rank);
    if (*track->program)
        write_name_event(track, "process_name", process_name, stream);
    free(process_name);
    for (size_t i = 0; i < track->event_count; i++) {
        const struct event *span = &track->events[i];
        if (!span->row->merged_into)
            continue; /* the program corrupted its record */
        bool waiting = span->activity == ACTIVITY_WAITING;
        json_t *event =
            create_event(track, "X", get_event_name(names, span->row->merged_into, waiting));
        set_member(event, "cat", json_string(waiting ? "wait" : "work"));
        set_member(event, "ts", json_real((double)(span->start - profile->start) / 1e3));
        set_member(event, "dur", json_real((double)(span->end - span->start) / 1e3));
        fputs(",\n", stream);
        write_value(event, JSON_COMPACT, "", stream);
    }
}

/* Writes one event at a time, because a JSON tree of all events would be many times the trace's
 * size. */
void write_trace(const struct profile *profile, FILE *stream)
{
    fputs("{\"displayTimeUnit\":\"ns\",\"otherData\":", stream);
    write_value(encode_run(profile), JSON_COMPACT, ",\"traceEvents\":[\n", stream);
    const char *end_event_name =
        profile->dropped_span_count ? "end (the trace was cut before this)" : "end";
    write_value(json_pack("{ss ss ss si si sf}", "ph", "i", "s", "g", "name", end_event_name, "pid",
                          0, "tid", 0, "ts", (double)profile->elapsed / 1e3),
                JSON_COMPACT, "", stream);
    json_t *names = check_allocation(json_object());
    for (size_t i = 0; i < profile->track_count; i++)
        write_track(profile, &profile->tracks[i], names, stream);
    json_decref(names);
    fputs("\n]}\n", stream);
}
