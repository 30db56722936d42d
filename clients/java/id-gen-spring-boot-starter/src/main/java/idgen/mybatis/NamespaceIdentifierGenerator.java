package idgen.mybatis;

import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import idgen.IdGen;
import idgen.IdGenException;

/** For MyBatis-Plus: ASSIGN_ID gets a namespace's number, and ASSIGN_UUID its text. */
public final class NamespaceIdentifierGenerator implements IdentifierGenerator {
    private final IdGen ids;
    private final String defaultNamespace;

    /** The default serves entities without {@link IdNamespace}, and may be null. */
    public NamespaceIdentifierGenerator(IdGen ids, String defaultNamespace) {
        this.ids = ids;
        this.defaultNamespace = defaultNamespace;
    }

    @Override
    public Long nextId(Object entity) {
        return ids.nextId(namespaceOf(entity));
    }

    @Override
    public String nextUUID(Object entity) {
        return ids.nextStringId(namespaceOf(entity));
    }

    private String namespaceOf(Object entity) {
        IdNamespace named = entity == null ? null : entity.getClass().getAnnotation(IdNamespace.class);
        if (named == null && defaultNamespace == null) {
            throw new IdGenException.Invalid("give the entity's class @IdNamespace, or set id-gen.default-namespace", null);
        }
        return named == null ? defaultNamespace : named.value();
    }
}
