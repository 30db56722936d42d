package idgen.hibernate;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.hibernate.annotations.IdGeneratorType;

/** Fills a Long, String or UUID identifier from a namespace before the INSERT, so that JDBC batching stays on. */
@IdGeneratorType(GeneratedIdGenerator.class)
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.FIELD, ElementType.METHOD})
public @interface GeneratedId {
    /** The namespace. */
    String value();
}
