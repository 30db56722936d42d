package idgen;

import java.time.Duration;

/**
 * A client's use of one namespace.
 *
 * @param issued IDs returned to callers
 * @param discarded IDs that were fetched and will never be used
 * @param failed calls that threw
 * @param refills requests that brought IDs
 * @param renewals leases that were granted or renewed
 * @param buffered IDs in memory now
 * @param timeLeft how long it could go on without the database, at the recent rate
 * @param isCutOff whether the last request found the server unavailable
 */
public record Stats(long issued, long discarded, long failed, long refills, long renewals, long buffered, Duration timeLeft,
        boolean isCutOff) { }
