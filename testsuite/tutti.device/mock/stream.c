/* The mock's streams and events. All work is in one list, in the order of submission. A wait runs
 * only the work that it depends on. The default stream, NULL, depends on all earlier work, and all
 * later work depends on it. */
#include "mock.h"

#include <stdint.h>
#include <stdlib.h>

struct stream {
    struct stream *next;
};

/* The work of `stream` up to `serial`. */
struct event {
    struct stream *stream;
    uint64_t serial;
    struct event *next;
};

struct work {
    struct stream *stream;
    uint64_t serial;
    void (*run)(void *data);
    void *data;
    struct work *next;
};

static struct work *pending, **pending_end = &pending;
static uint64_t last_serial;
static bool is_holding, in_callback;
/* Never freed, and kept reachable for leak checkers. */
static struct stream *streams;
static struct event *events;

void mock_enqueue(struct stream *stream, void (*run)(void *data), void *data)
{
    struct work *work = malloc(sizeof *work);
    *work = (struct work){stream, ++last_serial, run, data, NULL};
    *pending_end = work;
    pending_end = &work->next;
}

static struct work **find_work(const struct stream *stream, uint64_t serial)
{
    for (struct work **link = &pending; *link && (*link)->serial <= serial; link = &(*link)->next)
        if (!stream || !(*link)->stream || (*link)->stream == stream)
            return link;
    return NULL;
}

static void run_until(const struct stream *stream, uint64_t serial)
{
    for (struct work **link; (link = find_work(stream, serial));) {
        struct work *work = *link;
        if (!work->stream && work != pending) {
            run_until(NULL, work->serial - 1);
            continue;
        }
        *link = work->next;
        if (!*link)
            pending_end = link;
        work->run(work->data);
        free(work->data);
        free(work);
    }
}

void mock_synchronize(struct stream *stream)
{
    if (!in_callback)
        run_until(stream, last_serial);
}

void mock_synchronize_all(void)
{
    mock_synchronize(NULL);
}

void mock_hold_kernels(bool is_held)
{
    int status = mock_begin_call(__func__);
    is_holding = is_held;
    mock_end_call(&status);
}

int cuStreamCreate(struct stream **stream)
{
    BEGIN_DEVICE_CALL();
    *stream = malloc(sizeof **stream);
    (*stream)->next = streams;
    streams = *stream;
    return 0;
}

int cuStreamSynchronize(struct stream *stream)
{
    BEGIN_DEVICE_CALL();
    mock_synchronize(stream);
    return 0;
}

int cuStreamDestroy_v2(struct stream *stream)
{
    return cuStreamSynchronize(stream);
}

int cuCtxSynchronize(void)
{
    BEGIN_DEVICE_CALL();
    mock_synchronize_all();
    return 0;
}

int cuStreamQuery(struct stream *stream)
{
    BEGIN_DEVICE_CALL();
    if (is_holding && find_work(stream, last_serial))
        return NOT_READY;
    mock_synchronize(stream);
    return 0;
}

int cuEventCreate(struct event **event)
{
    BEGIN_DEVICE_CALL();
    *event = malloc(sizeof **event);
    **event = (struct event){.next = events};
    events = *event;
    return 0;
}

int cuEventRecord(struct event *event, struct stream *stream)
{
    BEGIN_DEVICE_CALL();
    event->stream = stream;
    event->serial = last_serial;
    return 0;
}

static void wait_for_event(void *data)
{
    const struct event *event = data;
    run_until(event->stream, event->serial);
}

int cuEventSynchronize(struct event *event)
{
    BEGIN_DEVICE_CALL();
    wait_for_event(event);
    return 0;
}

int cuStreamWaitEvent(struct stream *stream, const struct event *event)
{
    BEGIN_DEVICE_CALL();
    struct event *copy = malloc(sizeof *copy);
    *copy = *event;
    mock_enqueue(stream, wait_for_event, copy);
    return 0;
}

struct callback {
    void (*function)(struct stream *stream, int status, void *data);
    void *data;
};

static void run_callback(void *data)
{
    const struct callback *callback = data;
    in_callback = true;
    callback->function(NULL, 0, callback->data);
    in_callback = false;
}

int cuStreamAddCallback(struct stream *stream, void (*function)(struct stream *, int, void *),
                        void *data)
{
    BEGIN_DEVICE_CALL();
    struct callback *callback = malloc(sizeof *callback);
    *callback = (struct callback){function, data};
    mock_enqueue(stream, run_callback, callback);
    return 0;
}
