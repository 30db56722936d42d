import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** Reads IDs back with getGeneratedKeys. Its argument is a JDBC URL. */
public final class GeneratedKeys {
    private record Invoice(long id, String number) {}

    private GeneratedKeys() {}

    public static void main(String[] arguments) throws SQLException {
        try (Connection connection = DriverManager.getConnection(arguments[0])) {
            createSchema(connection);
            connection.setAutoCommit(false);

            expect(List.of(new Invoice(1, "INV00000001")), insertInvoices(connection, 1999));
            connection.commit();

            expect(List.of(new Invoice(2, "INV00000002")), insertInvoices(connection, 500));
            connection.rollback();

            // The rollback spent an ID, and gave the gapless number back.
            List<Invoice> batch = insertInvoices(connection, 250, 750);
            expect(List.of(new Invoice(3, "INV00000002"), new Invoice(4, "INV00000003")), batch);
            connection.commit();
            System.out.println("JDBC saved " + batch);
        }
    }

    private static void createSchema(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("""
                SELECT id_gen.register('billing.invoice', 'SEGMENT');
                SELECT id_gen.register('billing.number', 'GAPLESS', prefix => 'INV', options => '{"period": "never"}');
                CREATE TABLE invoice (
                    id     bigint PRIMARY KEY DEFAULT id_next_int64('billing.invoice'),
                    number text NOT NULL UNIQUE DEFAULT id_next_string('billing.number'),
                    cents  bigint NOT NULL)
                """);
        }
    }

    private static List<Invoice> insertInvoices(Connection connection, long... amounts) throws SQLException {
        String[] generated = {"id", "number"};
        try (PreparedStatement insert = connection.prepareStatement("INSERT INTO invoice (cents) VALUES (?)", generated)) {
            for (long cents : amounts) {
                insert.setLong(1, cents);
                insert.addBatch();
            }
            insert.executeBatch();

            List<Invoice> invoices = new ArrayList<>();
            try (ResultSet keys = insert.getGeneratedKeys()) {
                while (keys.next()) {
                    invoices.add(new Invoice(keys.getLong("id"), keys.getString("number")));
                }
            }
            return invoices;
        }
    }

    private static void expect(List<Invoice> expected, List<Invoice> actual) {
        if (!expected.equals(actual)) {
            throw new AssertionError("expected " + expected + ", and got " + actual);
        }
    }
}
