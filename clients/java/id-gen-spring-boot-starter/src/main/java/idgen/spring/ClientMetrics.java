package idgen.spring;

import idgen.IdGenClient;
import idgen.Stats;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;

/** Each namespace's figures, from its first use on. */
record ClientMetrics(IdGenClient client) implements MeterBinder {
    private static final Map<String, ToDoubleFunction<Stats>> COUNTERS = Map.of("issued", Stats::issued, "discarded", Stats::discarded,
            "failed", Stats::failed, "refills", Stats::refills, "renewals", Stats::renewals);

    @Override
    public void bindTo(MeterRegistry registry) {
        client.forEachNamespace(name -> {
            Tags tags = Tags.of("namespace", name);
            COUNTERS.forEach((counter, read) ->
                    registry.more().counter("idgen." + counter, tags, client, own -> read.applyAsDouble(own.stats(name))));
            registry.gauge("idgen.buffered", tags, client, own -> own.stats(name).buffered());
            registry.more().timeGauge("idgen.time.left", tags, client, TimeUnit.MILLISECONDS, own -> own.stats(name).timeLeft().toMillis());
        });
    }
}
