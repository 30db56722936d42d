package idgen;

/**
 * IDs of one reply: a range of numbers, or, if it has values, a range of places in those. A call may have them if it began by
 * expiresAt, on the client's clock.
 */
record Run(long first, long size, Object[] values, long expiresAt) {
    Run slice(long from, long until) {
        return new Run(first + from, until - from, values, expiresAt);
    }

    Object value(long index) {
        return values == null ? Long.valueOf(first + index) : values[(int) (first + index)];
    }

    long number(long index) {
        return values == null ? first + index : (Long) values[(int) (first + index)];
    }
}
