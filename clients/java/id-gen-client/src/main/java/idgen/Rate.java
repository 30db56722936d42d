package idgen;

import java.time.Duration;

/** Recent use, as counts that decay. At a steady rate they equal the use in one window, and after a burst they equal the burst. */
final class Rate {
    private final double windowNanos;
    private long updatedAt;
    private double calls;
    private double ids;

    Rate(Duration window) {
        windowNanos = window.toNanos() + 1;
    }

    void add(long now, long newCalls, long newIds) {
        double left = Math.exp(-Math.max(0, now - updatedAt) / windowNanos);
        updatedAt = Math.max(now, updatedAt);
        calls = calls * left + newCalls;
        ids = ids * left + newIds;
    }

    /** How many IDs the next window will need. One call alone predicts none. */
    long expected() {
        return calls < 1.5 ? 0 : (long) ids;
    }

    double perSecond() {
        return expected() / windowNanos * 1e9;
    }
}
