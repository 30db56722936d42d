package idgen.spring;

import idgen.IdGenClient;
import idgen.Stats;
import java.util.Map;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;

/** DOWN only once a namespace is cut off from the database and has nothing left to go on with. */
record ClientHealth(IdGenClient client) implements HealthIndicator {
    @Override
    public Health health() {
        Map<String, Stats> all = client.stats();
        boolean isDown = all.values().stream().anyMatch(stats -> stats.isCutOff() && stats.buffered() == 0 && stats.timeLeft().isZero());
        return (isDown ? Health.down() : Health.up()).withDetails(all).build();
    }
}
