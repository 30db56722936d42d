package idgen;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Set;

/**
 * What tunes a client. A component that is null or 0 takes its default.
 *
 * @param outage how long the client should go on without the database: 5 minutes. Up to maxAge, it turns reserves off
 * @param local the SNOWFLAKE namespaces whose numbers are made in this process
 * @param holder this process's name in its leases: its process ID and host
 * @param maxAge how long the client takes to follow a change on a server that answers: 10 s
 * @param maxBatch the most IDs in one request: 1,000,000
 * @param requestTimeout how long one attempt may take: 10 s
 * @param retryFor how long requests are retried before calls fail at once: 3 s
 * @param probeInterval the pause between attempts after that: 1 s
 */
public record Options(Duration outage, Set<String> local, String holder, Duration maxAge, int maxBatch,
        Duration requestTimeout, Duration retryFor, Duration probeInterval) {
    public static final Options DEFAULTS = new Options(null, null, null, null, 0, null, null, null);

    public Options {
        outage = checked("outage", outage, 300);
        local = local == null ? Set.of() : Set.copyOf(local);
        holder = holder == null ? java.lang.management.ManagementFactory.getRuntimeMXBean().getName() : holder;
        maxAge = checked("maxAge", maxAge, 10);
        maxBatch = maxBatch == 0 ? 1_000_000 : maxBatch;
        requestTimeout = checked("requestTimeout", requestTimeout, 10);
        retryFor = checked("retryFor", retryFor, 3);
        probeInterval = checked("probeInterval", probeInterval, 1);
        if (maxBatch < 0 || maxBatch > 1_000_000_000 || holder.isEmpty() || holder.getBytes(StandardCharsets.UTF_8).length > 128) {
            throw new IdGenException.Invalid("maxBatch must be from 0 to 10^9, and holder have 1 to 128 bytes", null);
        }
    }

    private static Duration checked(String name, Duration given, int defaultSeconds) {
        if (given == null || given.isZero()) {
            return Duration.ofSeconds(defaultSeconds);
        }
        if (given.isNegative() || given.toDays() > 20) {
            throw new IdGenException.Invalid(name + " is " + given + ", and must be from 0 to 20 days", null);
        }
        return given;
    }

    public Options withOutage(Duration value) {
        return new Options(value, local, holder, maxAge, maxBatch, requestTimeout, retryFor, probeInterval);
    }

    public Options withLocal(Set<String> value) {
        return new Options(outage, value, holder, maxAge, maxBatch, requestTimeout, retryFor, probeInterval);
    }

    public Options withHolder(String value) {
        return new Options(outage, local, value, maxAge, maxBatch, requestTimeout, retryFor, probeInterval);
    }

    public Options withMaxAge(Duration value) {
        return new Options(outage, local, holder, value, maxBatch, requestTimeout, retryFor, probeInterval);
    }

    public Options withMaxBatch(int value) {
        return new Options(outage, local, holder, maxAge, value, requestTimeout, retryFor, probeInterval);
    }

    public Options withRequestTimeout(Duration value) {
        return new Options(outage, local, holder, maxAge, maxBatch, value, retryFor, probeInterval);
    }

    public Options withRetryFor(Duration value) {
        return new Options(outage, local, holder, maxAge, maxBatch, requestTimeout, value, probeInterval);
    }

    public Options withProbeInterval(Duration value) {
        return new Options(outage, local, holder, maxAge, maxBatch, requestTimeout, retryFor, value);
    }
}
