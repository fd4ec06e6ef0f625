import java.sql.*;
import java.time.OffsetDateTime;
import java.util.*;

/** Uses the server as a Java tool does, and prints each row that it gets after a label. */
public class Jdbc {
    public static void main(String[] arguments) throws Exception {
        try (Connection connection = DriverManager.getConnection(
                arguments[0], "gridvitals", System.getenv("PGPASSWORD"))) {
            if (arguments[1].equals("forecast")) {
                forecast(connection, arguments[2], arguments[3]);
                return;
            }
            metadata(connection.getMetaData());
            prepared(connection);
            cancel(connection, arguments[1]);
            fetchInPieces(connection);
        }
    }

    static void metadata(DatabaseMetaData meta) throws SQLException {
        print("schemas", meta.getSchemas(), "TABLE_SCHEM");
        print("tables", meta.getTables(null, null, "%", new String[] {"TABLE", "VIEW"}),
                "TABLE_SCHEM", "TABLE_NAME", "TABLE_TYPE");
        print("columns", meta.getColumns(null, "public", "readings", "%"),
                "COLUMN_NAME", "TYPE_NAME", "IS_NULLABLE", "REMARKS");
        print("key", meta.getPrimaryKeys(null, "public", "readings"), "COLUMN_NAME");
        print("indexes", meta.getIndexInfo(null, "public", "assets", false, true), "COLUMN_NAME");
        print("foreign", meta.getImportedKeys(null, "public", "readings"), "FKCOLUMN_NAME");
        print("types", meta.getTypeInfo(), "TYPE_NAME");
        System.out.println("keywords\t" + meta.getSQLKeywords().contains("vacuum"));
    }

    static void prepared(Connection connection) throws SQLException {
        PreparedStatement query = connection.prepareStatement(
                "SELECT count(*) AS n, max(value) AS top, max(ts) AS last FROM readings WHERE "
                        + "asset_id = ANY(?) AND tag = ? AND ts >= ? AND ts < ? AND value > ?");
        System.out.println("described\t" + query.getMetaData().getColumnTypeName(3));
        // From the fifth run on, the driver names the statement and asks for binary results.
        for (int run = 0; run < 7; run++) {
            query.setArray(1, connection.createArrayOf("text", new String[] {"T1", "X9"}));
            query.setString(2, "oil");
            query.setDate(3, java.sql.Date.valueOf("2024-03-31"));
            query.setTimestamp(4, Timestamp.valueOf("2024-03-31 12:00:00"));
            query.setBigDecimal(5, new java.math.BigDecimal("0.5"));
            ResultSet rows = query.executeQuery();
            rows.next();
            System.out.println("prepared\t" + rows.getLong(1) + "\t" + rows.getDouble(2) + "\t"
                    + rows.getObject(3, OffsetDateTime.class));
        }
    }

    static void forecast(Connection connection, String asset, String time) throws SQLException {
        PreparedStatement query = connection.prepareStatement(
                "SELECT tci FROM live.health_forecast_at(?, ?) ORDER BY horizon_hours LIMIT 1");
        query.setString(1, asset);
        query.setTimestamp(2, Timestamp.from(OffsetDateTime.parse(time).toInstant()));
        print("forecast", query.executeQuery(), "tci");
    }

    static void cancel(Connection connection, String endless) throws SQLException {
        Statement statement = connection.createStatement();
        statement.setQueryTimeout(1);
        try {
            statement.executeQuery(endless);
        } catch (SQLException error) {
            System.out.println("canceled\t" + error.getSQLState());
        }
    }

    static void fetchInPieces(Connection connection) throws SQLException {
        connection.setReadOnly(true);
        connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        connection.setAutoCommit(false);
        Statement statement = connection.createStatement();
        statement.setFetchSize(100);
        ResultSet rows = statement.executeQuery("SELECT * FROM generate_series(1, 100000000000000)");
        for (int row = 0; row < 250; row++) rows.next();
        System.out.println("fetched\t" + rows.getLong(1));
        rows.close();
        connection.commit();
    }

    static void print(String label, ResultSet rows, String... columns) throws SQLException {
        while (rows.next()) {
            StringJoiner line = new StringJoiner("\t").add(label);
            for (String column : columns) line.add(rows.getString(column));
            System.out.println(line);
        }
    }
}
