/* Writes the profile as one HTML page: page.html, with the data in a JSON script element. */
#include "profile/directive.h"
#include "profile/json.h"
#include "support.h"

#include <string.h>

static const unsigned char PAGE_TEMPLATE[] = {
#embed "page.html"
    , 0};
constexpr char DATA_MARKER[] = "@DATA@";

/* The timeline keeps the longest events, which bounds the page's size to about 1 MB. */
constexpr size_t MAX_EVENT_COUNT = 40000;
constexpr size_t MAX_EXCERPT_COUNT = 200;
constexpr int LINES_BEFORE = 2;
constexpr int LINES_AFTER = 6;

static json_t *encode_excerpt(const struct source *source)
{
    if (!source->file || !read_source_line(source->file, source->line))
        return json_null();
    int first_line = source->line > LINES_BEFORE ? source->line - LINES_BEFORE : 1;
    json_t *lines = json_array();
    const char *line;
    for (int number = first_line;
         number <= source->line + LINES_AFTER && (line = read_source_line(source->file, number));
         number++)
        append_element(lines, encode_string(line));
    return json_pack("{si so}", "first_line", first_line, "lines", lines);
}

static size_t count_events(const struct profile *profile, uint64_t min_duration)
{
    size_t count = 0;
    for (const struct track *track = profile->tracks;
         track < profile->tracks + profile->track_count; track++)
        for (size_t i = 0; i < track->event_count; i++)
            count += track->events[i].end - track->events[i].start >= min_duration;
    return count;
}

/* Each event is four numbers: its start and duration in ns, its row's index, and 1 for a wait. */
static json_t *encode_events(const struct profile *profile, const struct track *track,
                             uint64_t min_duration)
{
    json_t *events = json_array();
    for (const struct event *event = track->events; event < track->events + track->event_count;
         event++) {
        if (event->end - event->start < min_duration || !event->row->merged_into)
            continue;
        append_element(events, json_integer((json_int_t)(event->start - profile->start)));
        append_element(events, json_integer((json_int_t)(event->end - event->start)));
        append_element(events, json_integer((json_int_t)event->row->merged_into->index));
        append_element(events, json_integer(event->activity == ACTIVITY_WAITING));
    }
    return events;
}

static json_t *encode_page_data(const struct profile *profile)
{
    json_t *data = encode_profile(profile);
    for (size_t i = 0; i < profile->ranked_count; i++) {
        json_t *row = json_array_get(json_object_get(data, "rows"), i);
        char *location = describe_location(profile->rows[i]);
        set_member(row, "location", encode_string(location));
        free(location);
        if (i < MAX_EXCERPT_COUNT)
            set_member(row, "excerpt", encode_excerpt(&profile->rows[i]->source));
    }
    uint64_t min_duration = 0;
    while (min_duration < profile->elapsed && count_events(profile, min_duration) > MAX_EVENT_COUNT)
        min_duration += min_duration / 2 + 100;
    set_member(data, "min_event_ns", json_integer((json_int_t)min_duration));
    for (size_t i = 0; i < profile->track_count; i++)
        set_member(json_array_get(json_object_get(data, "thread_data"), i), "events",
                   encode_events(profile, &profile->tracks[i], min_duration));
    return data;
}

void write_page(const struct profile *profile, FILE *stream)
{
    const char *page = (const char *)PAGE_TEMPLATE;
    const char *marker = strstr(page, DATA_MARKER);
    fwrite(page, 1, (size_t)(marker - page), stream);
    json_t *data = encode_page_data(profile);
    char *text = check_allocation(json_dumps(data, JSON_COMPACT | REAL_FORMAT));
    /* In JSON, '<' occurs only in strings. Escaped, no string can end the script element. */
    for (const char *cursor = text; *cursor; cursor++) {
        if (*cursor == '<')
            fputs("\\u003c", stream);
        else
            putc(*cursor, stream);
    }
    free(text);
    json_decref(data);
    fputs(marker + strlen(DATA_MARKER), stream);
}
