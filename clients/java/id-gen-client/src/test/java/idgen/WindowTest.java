package idgen;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WindowTest {
    private static Server.Grant grant(long clockUs) {
        return new Server.Grant("token", 0, 10, 24, 16, 8, 0, 7, 5000, 9000, clockUs);
    }

    @Test
    void idsStayWithinTheWindowAndNeverGoBack() {
        Window first = new Window(grant(5_000_000), 0, null);
        assertEquals(500L << 24 | 7, first.next(0));
        Window renewed = new Window(grant(1_000_000), 0, first);
        IntStream.range(1, 256).forEach(sequence -> assertEquals(500L << 24 | sequence << 16 | 7, renewed.next(0)));
        assertEquals(Window.FULL, first.next(9_999_999));
        assertEquals(899L << 24 | 7, renewed.next(3_999_999_999L));
        assertEquals(Window.ENDED, renewed.next(4_000_000_000L));
        assertEquals(8990, renewed.seal());
        assertEquals(List.of(Window.ENDED, 257L), List.of(first.next(0), renewed.issued()));
    }
}
