/* An object that detects a leak, a second destruction, and a copy made without its constructor. */
#ifndef TUTTI_COUNTED_H
#define TUTTI_COUNTED_H

#include "../tutti.c/cases.h"

#include <atomic>

class Counted
{
  public:
    static std::atomic<int> &get_live_count()
    {
        static std::atomic<int> count{0};
        return count;
    }

    Counted() : Counted(0)
    {
    }

    explicit Counted(int initial) : value(initial), self(this)
    {
        get_live_count().fetch_add(1, std::memory_order_relaxed);
    }

    Counted(const Counted &other) : Counted(other.get())
    {
    }

    Counted &operator=(const Counted &other)
    {
        if (this != &other)
            value = other.get();
        return *this;
    }

    ~Counted()
    {
        CHECK(self == this);
        self = nullptr;
        get_live_count().fetch_sub(1, std::memory_order_relaxed);
    }

    int get() const
    {
        CHECK(self == this);
        return value;
    }

    void add(int amount)
    {
        value = get() + amount;
    }

  private:
    int value;
    const Counted *volatile self;
};

#endif
