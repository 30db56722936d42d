package idgen;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Function;

/** A buffer's IDs, the oldest first. */
final class Queue {
    private final Deque<Run> runs = new ArrayDeque<>();
    private long size;
    private long discarded;

    long size() {
        return size;
    }

    long discarded() {
        return discarded;
    }

    void add(Run run) {
        runs.addLast(run);
        size += run.size();
    }

    void putBack(Run run) {
        if (run.size() > 0) {
            runs.addFirst(run);
            size += run.size();
        }
    }

    /** Up to that many, from the first run. */
    Run take(long wanted) {
        Run head = runs.removeFirst();
        long count = Math.min(wanted, head.size());
        size -= head.size();
        putBack(head.slice(count, head.size()));
        return head.slice(0, count);
    }

    void dropExpired(long began) {
        keep(run -> run.expiresAt() >= began ? run : run.slice(0, 0));
    }

    void clear() {
        keep(run -> run.slice(0, 0));
    }

    /** Of ranges of numbers. */
    void keepBetween(long floor, long greatest) {
        keep(run -> {
            long last = run.first() + (run.size() - 1);
            long from = floor < run.first() ? 0 : Math.min(floor, last) - run.first() + 1;
            return run.values() != null ? run : run.slice(from, Math.max(from, Math.min(greatest, last) - run.first() + 1));
        });
    }

    private void keep(Function<Run, Run> rest) {
        for (int count = runs.size(); count > 0; count--) {
            Run run = runs.removeFirst();
            Run kept = rest.apply(run);
            size -= run.size();
            discarded += run.size() - kept.size();
            if (kept.size() > 0) {
                add(kept);
            }
        }
    }
}
