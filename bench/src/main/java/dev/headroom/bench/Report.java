package dev.headroom.bench;

import java.io.IOException;
import java.sql.SQLException;

/** One table of the output, and how its figures are taken. */
interface Report {
    String name();

    /** A run that fails is noted in the table. An exception means that the measuring could not begin. */
    Table measure(Rig rig) throws IOException, SQLException, InterruptedException;
}
