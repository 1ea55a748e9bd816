package dev.headroom.bench;

import dev.headroom.embedded.EmbeddedServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Properties;

/** Where clients connect, and as whom. */
record Endpoint(int port, Login login, int timeoutSeconds) {
    Connection connect(String database) throws SQLException {
        var properties = new Properties();
        properties.setProperty("user", login.role());
        properties.setProperty("password", Login.PASSWORD);
        properties.setProperty("sslmode", login.sslMode());
        properties.setProperty("socketTimeout", Integer.toString(timeoutSeconds));
        return DriverManager.getConnection(
                "jdbc:postgresql://" + EmbeddedServer.HOST + ":" + port + "/" + database, properties);
    }
}
