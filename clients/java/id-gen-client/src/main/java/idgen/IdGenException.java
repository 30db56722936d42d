package idgen;

import java.sql.SQLException;
import java.util.Objects;

/** A call that failed. A SQLSTATE that fits none of the subclasses, such as a deadlock's, comes as this class itself. */
public class IdGenException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    IdGenException(String message, Throwable cause) {
        super(message, cause);
    }

    /** Empty if the server did not give one. */
    public String getSqlState() {
        for (Throwable cause = getCause(); cause != null; cause = cause.getCause()) {
            if (cause instanceof SQLException error && error.getSQLState() != null) {
                return error.getSQLState();
            }
        }
        return "";
    }

    static IdGenException of(SQLException cause) {
        String state = Objects.requireNonNullElse(cause.getSQLState(), "08000");
        String message = cause.getMessage();
        return switch (state) {
            case "42704" -> new Unknown(message, cause);
            case "2200H" -> new Exhausted(message, cause);
            case "42501", "28000", "28P01" -> new Denied(message, cause);
            case "23P01" -> new Conflict(message, cause);
            case "42809" -> new Invalid(message, cause);
            case "55000", "55P03", "58000", "53300", "53400", "25006" -> new Unavailable(message, cause);
            default -> {
                if (state.startsWith("08") || state.startsWith("57")) {
                    yield new Unavailable(message, cause);
                }
                yield state.startsWith("22") ? new Invalid(message, cause) : new IdGenException(message, cause);
            }
        };
    }

    /** Whether the server has answered that this client may not use the namespace any more. */
    boolean isRefusal() {
        return this instanceof Disabled || this instanceof Denied || this instanceof Unknown || "55000".equals(getSqlState());
    }

    /** 42704: there is no such namespace. */
    public static final class Unknown extends IdGenException {
        private static final long serialVersionUID = 1L;

        public Unknown(String message, Throwable cause) {
            super(message, cause);
        }
    }

    /** 55000: the namespace is DISABLED. */
    public static final class Disabled extends IdGenException {
        private static final long serialVersionUID = 1L;

        public Disabled(String message, Throwable cause) {
            super(message, cause);
        }
    }

    /** 2200H: fewer IDs remain than the call needs. */
    public static final class Exhausted extends IdGenException {
        private static final long serialVersionUID = 1L;

        public Exhausted(String message, Throwable cause) {
            super(message, cause);
        }
    }

    /** 42501, or a login that was refused. */
    public static final class Denied extends IdGenException {
        private static final long serialVersionUID = 1L;

        public Denied(String message, Throwable cause) {
            super(message, cause);
        }
    }

    /** 23P01: a known key came with another request hash. */
    public static final class Conflict extends IdGenException {
        private static final long serialVersionUID = 1L;

        public Conflict(String message, Throwable cause) {
            super(message, cause);
        }
    }

    /** A bad argument, a result that the generator lacks, or a client that is closed. */
    public static final class Invalid extends IdGenException {
        private static final long serialVersionUID = 1L;

        public Invalid(String message, Throwable cause) {
            super(message, cause);
        }
    }

    /** A lost connection, a timeout, a standby, a hand-over, 55P03, 53400 or 58000. A retry may succeed. */
    public static final class Unavailable extends IdGenException {
        private static final long serialVersionUID = 1L;

        public Unavailable(String message, Throwable cause) {
            super(message, cause);
        }
    }
}
