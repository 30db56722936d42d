package idgen;

import java.util.concurrent.atomic.AtomicLong;

/** Makes snowflakes within a lease. Time is the server's clock at a grant, plus the monotonic clock since. */
final class Window {
    /** What next gives once the window has ended, and while the caller must wait for a tick. */
    static final long ENDED = -1;
    static final long FULL = -2;
    private static final long UNUSED = -1;
    private static final long SEALED = Long.MAX_VALUE;

    private final Server.Grant grant;
    /** The last tick, and below it the last sequence number. It lasts through all renewals, as does the next. */
    private final AtomicLong last;
    private final AtomicLong issuedInEarlierTicks;
    /** From the client's clock to the time since the epoch. */
    private final long offset;
    private final long fromTick;
    private final long untilTick;
    private final int bits;
    private final long mask;

    /** The client's clock is from after the reply, so that its time is never ahead of the server's. */
    Window(Server.Grant grant, long now, Window earlier) {
        boolean isRenewal = earlier != null && earlier.token().equals(grant.token());
        long measured = (grant.clockUs() - 1000 * grant.epochMs()) * 1000 - now;
        this.grant = grant;
        last = isRenewal ? earlier.last : new AtomicLong(UNUSED);
        issuedInEarlierTicks = isRenewal ? earlier.issuedInEarlierTicks : new AtomicLong();
        // The server's clock may have stepped back.
        offset = isRenewal ? Math.max(measured, earlier.offset) : measured;
        fromTick = (grant.fromMs() - grant.epochMs() + grant.tickMs() - 1) / grant.tickMs();
        untilTick = (grant.untilMs() - grant.epochMs()) / grant.tickMs();
        bits = grant.sequenceBits();
        mask = (1L << bits) - 1;
    }

    String token() {
        return grant.token();
    }

    long next(long now) {
        long ms = (now + offset) / 1_000_000;
        long tick = grant.tickMs() == 1 ? ms : ms / grant.tickMs();
        while (tick < untilTick) {
            long before = last.get();
            boolean isNewTick = tick > before >> bits;
            if (before == SEALED || (fromTick - tick - 1) * grant.tickMs() > 1000) {
                break;
            }
            if (tick < fromTick || !isNewTick && (before & mask) == mask) {
                return FULL;
            }
            long next = isNewTick ? tick << bits | firstSequence(tick) : before + 1;
            if (last.compareAndSet(before, next)) {
                if (isNewTick) {
                    issuedInEarlierTicks.addAndGet(countOf(before));
                }
                return next >> bits << grant.timeShift() | grant.node() | (next & mask) << grant.sequenceShift();
            }
        }
        return ENDED;
    }

    /** It differs by tick, or a quiet process would put every ID into one shard of a table. */
    private long firstSequence(long tick) {
        return grant.sequenceShift() != 0 || bits < 8 ? 0 : tick * 0x9e3779b97f4a7c15L >>> 58;
    }

    private long countOf(long value) {
        return value == UNUSED || value == SEALED ? 0 : (value & mask) - firstSequence(value >> bits) + 1;
    }

    long issued() {
        return issuedInEarlierTicks.get() + countOf(last.get());
    }

    long nanosLeft(long now) {
        return untilTick * grant.tickMs() * 1_000_000 - offset - now;
    }

    /** Ends its use, and returns the time of its last ID. */
    long seal() {
        long value = last.getAndSet(SEALED);
        issuedInEarlierTicks.addAndGet(countOf(value));
        return grant.epochMs() + (value >> bits) * grant.tickMs();
    }
}
