package idgen;

import com.zaxxer.hikari.HikariDataSource;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/** The client as the tests of tests/tests/clients run it, with a port and a maxAge in milliseconds. It prints each outcome. */
final class Driver {
    private Driver() { }

    public static void main(String[] arguments) throws IOException {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl("jdbc:postgresql://127.0.0.1:" + arguments[0] + "/postgres?user=postgres&sslmode=disable");
        pool.setConnectionTimeout(1000);
        pool.setMaximumPoolSize(2);
        pool.setInitializationFailTimeout(-1);
        Options options = Options.DEFAULTS.withLocal(Set.of("snowflake")).withMaxAge(Duration.ofMillis(Long.parseLong(arguments[1])));
        try (IdGenClient ids = new IdGenClient(pool, options)) {
            List.of("segment", "snowflake").forEach(namespace -> new Thread(() -> take(ids, namespace)).start());
            System.in.transferTo(OutputStream.nullOutputStream());
        }
        Runtime.getRuntime().halt(0);
    }

    private static void take(IdGen ids, String namespace) {
        while (true) {
            try {
                System.out.println(namespace + " " + ids.nextId(namespace));
            } catch (IdGenException error) {
                System.out.println(namespace + " error " + error.getMessage().replace('\n', ' '));
            }
            LockSupport.parkNanos(2_000_000);
        }
    }
}
