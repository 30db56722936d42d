package idgen.hibernate;

import idgen.IdGen;
import idgen.IdGenException;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.util.EnumSet;
import java.util.Set;
import java.util.UUID;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.generator.BeforeExecutionGenerator;
import org.hibernate.generator.EventType;
import org.hibernate.generator.EventTypeSets;
import org.hibernate.id.factory.spi.CustomIdGeneratorCreationContext;

/** The generator behind {@link GeneratedId}. Without the starter, put an IdGen in Hibernate's settings under {@link #SETTING}. */
public final class GeneratedIdGenerator implements BeforeExecutionGenerator {
    public static final String SETTING = "id_gen.client";
    private static final long serialVersionUID = 1L;

    private final String namespace;
    private final Class<?> type;

    public GeneratedIdGenerator(GeneratedId annotation, Member member, CustomIdGeneratorCreationContext context) {
        namespace = annotation.value();
        type = member instanceof Field field ? field.getType() : ((Method) member).getReturnType();
        if (!Set.of(long.class, Long.class, String.class, UUID.class).contains(type)) {
            throw new IdGenException.Invalid("@GeneratedId needs a Long, a String or a UUID: " + member, null);
        }
    }

    @Override
    public Object generate(SharedSessionContractImplementor session, Object owner, Object current, EventType event) {
        if (!(session.getFactory().getProperties().get(SETTING) instanceof IdGen ids)) {
            throw new IdGenException.Invalid("Hibernate's setting " + SETTING + " is no IdGen", null);
        }
        if (type == String.class) {
            return ids.nextStringId(namespace);
        }
        return type == UUID.class ? ids.nextUuid(namespace) : Long.valueOf(ids.nextId(namespace));
    }

    @Override
    public EnumSet<EventType> getEventTypes() {
        return EventTypeSets.INSERT_ONLY;
    }
}
