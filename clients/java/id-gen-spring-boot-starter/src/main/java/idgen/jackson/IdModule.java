package idgen.jackson;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.AnnotatedMember;
import com.fasterxml.jackson.databind.introspect.NopAnnotationIntrospector;
import com.fasterxml.jackson.databind.module.SimpleModule;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Treats each entity's key that id_gen fills as if it had {@link JsonId}. */
public final class IdModule extends SimpleModule {
    private static final long serialVersionUID = 1L;

    @Override
    public void setupModule(SetupContext context) {
        super.setupModule(context);
        context.appendAnnotationIntrospector(new Introspector());
    }

    private static final class Introspector extends NopAnnotationIntrospector {
        private static final long serialVersionUID = 1L;
        /** By name, as the application may have neither library. */
        private static final Set<String> KEYS = Set.of("idgen.hibernate.GeneratedId", "com.baomidou.mybatisplus.annotation.TableId");

        @Override
        public JsonFormat.Value findFormat(Annotated annotated) {
            boolean isKey = annotated instanceof AnnotatedMember member && member.getAnnotated() != null
                    && Stream.concat(Stream.of(member.getAnnotated()), fieldOf(member).stream())
                            .flatMap(each -> Arrays.stream(each.getAnnotations()))
                            .anyMatch(each -> KEYS.contains(each.annotationType().getName()));
            return isKey ? JsonFormat.Value.forShape(JsonFormat.Shape.STRING) : null;
        }

        /** The field behind a getter. */
        private static Optional<Field> fieldOf(AnnotatedMember member) {
            Field[] fields = member.getDeclaringClass().getDeclaredFields();
            return Arrays.stream(fields).filter(field -> member.getName().equalsIgnoreCase("get" + field.getName())).findAny();
        }
    }
}
