import dev.headroom.jdbc.Headroom;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;

public final class Consumer {
    public static void main(String[] args) throws Exception {
        try (Headroom pools = Headroom.open(Path.of(args[0]));
                Connection connection = pools.defaultTenant().reads().getConnection();
                ResultSet row = connection.createStatement().executeQuery("select 42")) {
            row.next();
            System.out.println(row.getInt(1));
        }
    }
}
